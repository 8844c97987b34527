from datetime import date
from pathlib import Path

import pytest
from PIL import Image
from PIL.ExifTags import GPS, IFD, Base

import zoo
from zoo.data.metadata import Metadata, exif_metadata
from zoo.data.metadata_table import read_metadata

CLEAN = """image,site,transect,date,depth_m,latitude,longitude,cm_per_px
a.jpg,North,T1,2024-03-04,12.5,-17.5,-149.25,0.025
b.jpg,North,T2,2024-03-15,8,-17.5,-149.25,
"""
A = Metadata("North", "T1", date(2024, 3, 4), 12.5, -17.5, -149.25, 0.025)
B = Metadata("North", "T2", date(2024, 3, 15), 8, -17.5, -149.25)
ROWS = CLEAN.partition("\n")[2]


@pytest.fixture
def read(tmp_path):
    def read(text, names=("a.jpg", "b.jpg"), root=None):
        (tmp_path / "t.csv").write_bytes(text.encode())
        return read_metadata(tmp_path / "t.csv", names, root)

    return read


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", ";").replace(".", ",").replace(",jpg", ".jpg"),
        "Moorea, March\n\n" + CLEAN.replace("\n", "\n,,,,,,,\n"),
        "File Name,Site name,Transect #,Survey Date,Depth (m),Lat,Long,Scale (cm/px)\n" + ROWS,
        "photo,SITE,transectID,eventDate,depth,decimalLatitude,decimalLongitude,cm per pixel\n"
        + ROWS,
        CLEAN.replace("2024-03-04", "04/03/2024").replace("2024-03-15", "15/03/2024"),
        CLEAN.replace("2024-03-04", "3/4/24").replace("2024-03-15", "3/15/24"),
        CLEAN.replace("2024-03-04", "03/04/2024").replace("date", "Date (mm/dd/yyyy)"),
        CLEAN.replace("date", "year,month,day").replace("2024-03-", "2024,Mar,"),
        CLEAN.replace("cm_per_px", "mm/px").replace("0.025", "0.25"),
        CLEAN.replace("cm_per_px", "px_per_cm").replace("0.025", "40"),
        CLEAN.replace("cm_per_px", "scale").replace("0.025", "0.25 mm/px"),
        CLEAN.replace("latitude,longitude", "GPS").replace("-17.5,-149.25", '"-17.5, -149.25"'),
        CLEAN.replace("latitude,longitude", "Lat (S),Lon (°W)").replace(",-1", ",1"),
        CLEAN.replace("-17.5,-149.25", "17°30'S,149°15'W").replace("12.5", "-12.5 m"),
        CLEAN.replace("North,T2", "north ,T2") + "A.JPG,North,,,,,,\n",
        CLEAN.replace("a.jpg", "D:\\Dive 7\\A.CR2").replace("b.jpg", "B"),
    ],
)
def test_a_table_as_people_type_it(read, text):
    found = read(text)
    assert (found.by_photo, found.notes) == ({"a.jpg": A, "b.jpg": B}, [])


@pytest.mark.parametrize(
    "text", ["image,Depth (ft)\na,10", "image,depth\na,10 ft", "image,depth\n,ft\na,10"]
)
def test_depths_in_feet(read, text):
    assert read(text).by_photo["a.jpg"].depth_m == 3.048


@pytest.mark.parametrize(
    ("text", "says"),
    [
        (
            "image,date\na,03/04/2024",
            "line 2, column date: the date '03/04/2024' could be day-first",
        ),
        ("image,date\na,13/04/2024\nc,04/13/2024\nb,03/04/2024", "line 4.*day-first"),
        ('image,depth,lat,lon\na,"1,250",1.5,1.5', "could be 1.250 or 1250"),
        ("image,depth\na,99999", "deeper than the sea"),
        ("image,scale\na,0.5", "has no unit"),
        ("image,cm_per_px\na,0", "above zero"),
        ("image,lat\na,1", "both a latitude and a longitude"),
        ("image,lat,lon\na,1,", "line 2 needs a latitude and a longitude"),
        ("image,lat,lon\na,-149.2,-17.5", "'-149.2' is not a latitude"),
        ("image,site\na,North\nA.jpg,South", "lines 2 and 3 give a.jpg a different site"),
        ("image,site\nz,North", "names none of the photos. It has 'z'"),
        ("image,diver\na,Ana", "no column named site"),
    ],
)
def test_what_is_unclear_is_refused_by_name(read, text, says):
    with pytest.raises(zoo.ZooError, match=says):
        read(text)


def test_what_is_left_over_is_named(read):
    assert read("image,site,Diver,quadrat\na,North,Ana,3\nz.jpg,South,Ana,4").notes == [
        "t.csv: rows that match no photo: 'z.jpg' (line 3)",
        "t.csv: photos with no row: b.jpg",
        "t.csv: columns not used: Diver, quadrat",
    ]


def test_photos_that_share_a_name_need_their_folder_or_suffix(read):
    names = ["north/IMG_1.jpg", "south/IMG_1.jpg", "IMG_1.jpg", "a.jpg", "a.png"]
    text = "image,site\nC:\\x\\North\\img_1,N\nsouth/IMG_1.JPG,S\nIMG_1.jpg,top\nA.PNG,png"
    sites = {name: each.site for name, each in read(text, names).by_photo.items()}
    assert sites == {names[0]: "N", names[1]: "S", "IMG_1.jpg": "top", "a.png": "png"}
    for typed, photos in (("IMG_1.jpg", names[:2]), ("a", names[3:])):
        with pytest.raises(zoo.ZooError, match=f"could be {photos[0]} or {photos[1]}"):
            read(f"image,site\n{typed},N", photos)


def test_rows_of_other_folders_are_not_taken_for_this_ones(read):
    text = "image,site\nnorth/1.jpg,N\nsouth/1.jpg,S\nsouth/2.jpg,S"
    found = read(text, ["1.jpg", "2.jpg"], Path("cards/north"))
    assert found.by_photo == {"1.jpg": Metadata("N")}


@pytest.mark.parametrize("column", ["Height (cm)\na,50", "image width m\na,1", "GSD (mm)\na,1,0"])
def test_a_scale_from_what_the_photo_spans(read, column):
    found = read("image;" + column.replace("a,", "a;")).by_photo["a.jpg"]
    assert found.pixel_cm((500, 1000)) == pytest.approx(0.1)


def test_a_table_lies_over_the_default(read):
    own = read("image,quadrat,depth\na,40x60cm,0").by_photo["a.jpg"]
    merged = own.over(A)
    assert (merged.quadrat_cm, merged.cm_per_px) == ((40, 60), None)
    assert (merged.depth_m, merged.date) == (0, A.date)


def photo_with(path, camera, gps):
    exif = Image.Exif()
    exif[Base.DateTime] = "2026:01:01 09:00:00"
    exif[IFD.Exif], exif[IFD.GPSInfo] = camera, gps
    Image.new("RGB", (8, 8)).save(path, exif=exif)
    return path


FIX = {
    GPS.GPSLatitudeRef: "S",
    GPS.GPSLatitude: (17, 30, 0),
    GPS.GPSLongitudeRef: "W",
    GPS.GPSLongitude: (149, 15, 0),
}


def test_exif_gives_the_date_the_position_and_the_depth(tmp_path):
    camera = {Base.DateTimeOriginal: "2024:03:04 23:59:00", Base.WaterDepth: 12.5}
    found = exif_metadata(photo_with(tmp_path / "a.jpg", camera, FIX))
    assert found == Metadata("", "", A.date, 12.5, -17.5, -149.25)


@pytest.mark.parametrize(
    "gps",
    [
        FIX | {GPS.GPSStatus: "V"},
        FIX | {GPS.GPSLatitude: (0, 0, 0), GPS.GPSLongitude: (0, 0, 0)},
        {GPS.GPSLatitude: (17, 30, 0)},
    ],
)
def test_what_a_camera_did_not_know_stays_empty(tmp_path, gps):
    photo = photo_with(tmp_path / "a.jpg", {Base.DateTimeOriginal: "0000:00:00 00:00:00"}, gps)
    assert exif_metadata(photo) == exif_metadata(tmp_path / "missing.jpg") == Metadata()

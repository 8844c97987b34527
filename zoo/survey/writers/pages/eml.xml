<?xml version="1.0" encoding="UTF-8"?>
<eml:eml xmlns:eml="eml://ecoinformatics.org/eml-2.1.1" packageId="{{ package }}"
    system="underwater-zoo" xml:lang="en">
  <dataset>
    <title>Image survey: {{ title }}</title>
    <creator><positionName>The survey's owner</positionName></creator>
    <abstract><para>Percent cover by taxon, for each surveyed image.</para></abstract>
    <coverage>
      <geographicCoverage>
        <geographicDescription>The extent of the images</geographicDescription>
        <boundingCoordinates>
          <westBoundingCoordinate>{{ extent.west }}</westBoundingCoordinate>
          <eastBoundingCoordinate>{{ extent.east }}</eastBoundingCoordinate>
          <northBoundingCoordinate>{{ extent.north }}</northBoundingCoordinate>
          <southBoundingCoordinate>{{ extent.south }}</southBoundingCoordinate>
        </boundingCoordinates>
      </geographicCoverage>
      <temporalCoverage>
        <rangeOfDates>
          <beginDate><calendarDate>{{ extent.first }}</calendarDate></beginDate>
          <endDate><calendarDate>{{ extent.last }}</calendarDate></endDate>
        </rangeOfDates>
      </temporalCoverage>
    </coverage>
    <contact><positionName>The survey's owner</positionName></contact>
    <methods><methodStep><description><para>{{ methods }}</para></description></methodStep></methods>
  </dataset>
</eml:eml>

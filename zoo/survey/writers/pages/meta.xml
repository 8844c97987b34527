<?xml version="1.0" encoding="UTF-8"?>
<archive xmlns="http://rs.tdwg.org/dwc/text/" metadata="eml.xml">
{% for table in tables %}
  {% set tag = "core" if loop.first else "extension" %}
  <{{ tag }} rowType="{{ table.row_type }}" encoding="UTF-8" fieldsTerminatedBy="\t"
      linesTerminatedBy="\n" fieldsEnclosedBy="&quot;" ignoreHeaderLines="1">
    <files><location>{{ table.file }}</location></files>
    <{{ "id" if loop.first else "coreid" }} index="0"/>
    {% for term in table.terms %}
    <field index="{{ loop.index0 }}" term="{{ term }}"/>
    {% endfor %}
  </{{ tag }}>
{% endfor %}
</archive>

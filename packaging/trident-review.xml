<?xml version="1.0" encoding="UTF-8"?>
<mime-info xmlns="http://www.freedesktop.org/standards/shared-mime-info">
  <mime-type type="application/x-trident-project">
    <comment>TRIDENT Review project</comment>
    <icon name="trident-review"/>
    <glob pattern="*.trident"/>
  </mime-type>
</mime-info>

<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="Lag" instantiationToken="{lag}">
  <CoSimulation modelIdentifier="Lag3" canGetAndSetFMUState="true" canSerializeFMUState="true"/>
  <UnitDefinitions>
    <Unit name="V"/>
    <Unit name="1/s"/>
  </UnitDefinitions>
  <TypeDefinitions>
    <Float64Type name="Voltage" unit="V"/>
    <EnumerationType name="Mishap">
      <Item name="none" value="0"/>
      <Item name="warning" value="1"/>
      <Item name="discard" value="2"/>
      <Item name="error" value="3"/>
      <Item name="fatal" value="4"/>
      <Item name="terminate" value="5"/>
      <Item name="return_early" value="6"/>
      <Item name="fail_to_start" value="7"/>
      <Item name="exit" value="8"/>
      <Item name="die" value="9"/>
      <Item name="crash" value="10"/>
    </EnumerationType>
  </TypeDefinitions>
  <LogCategories>
    <Category name="logSteps"/>
  </LogCategories>
  <ModelVariables>
    <Float64 name="u" valueReference="0" causality="input" declaredType="Voltage" start="0"/>
    <Float64 name="gain" valueReference="1" causality="parameter" variability="tunable" unit="1/s" min="0" max="100" start="1"/>
    <Float64 name="x0" valueReference="2" causality="parameter" variability="fixed" declaredType="Voltage" start="0"/>
    <Float64 name="x" valueReference="3" causality="output" description="Follows u" declaredType="Voltage">
      <Alias name="level"/>
    </Float64>
    <Float64 name="der(x)" valueReference="4"/>
    <Float64 name="mishap_at" valueReference="5" causality="parameter" variability="fixed" start="0"/>
    <Float64 name="time" valueReference="6" causality="independent"/>
    <Enumeration name="mishap" valueReference="10" causality="parameter" variability="fixed" declaredType="Mishap" start="0"/>
    <Int32 name="steps_in_library" valueReference="11" variability="discrete"/>
    <Int32 name="tunings" valueReference="12" variability="discrete"/>
    <Boolean name="hold" valueReference="20" causality="input" variability="discrete" start="false"/>
    <Boolean name="is_held" valueReference="21" causality="output" variability="discrete"/>
    <String name="motto" valueReference="30" causality="calculatedParameter" variability="fixed"/>
  </ModelVariables>
  <ModelStructure>
    <Output valueReference="3"/>
    <Output valueReference="21"/>
  </ModelStructure>
</fmiModelDescription>

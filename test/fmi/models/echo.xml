<?xml version="1.0" encoding="UTF-8"?>
<fmiModelDescription fmiVersion="3.0" modelName="Echo" instantiationToken="{echo}">
  <CoSimulation modelIdentifier="Echo" fixedInternalStepSize="0.1"/>
  <ModelVariables>
    <Float32 name="float32_in" valueReference="0" causality="input" start="0"/>
    <Float32 name="float32_out" valueReference="1" causality="output"/>
    <Float64 name="float64_in" valueReference="2" causality="input" start="0"/>
    <Float64 name="float64_out" valueReference="3" causality="output"/>
    <Int8 name="int8_in" valueReference="4" causality="input" start="0"/>
    <Int8 name="int8_out" valueReference="5" causality="output"/>
    <UInt8 name="uint8_in" valueReference="6" causality="input" start="0"/>
    <UInt8 name="uint8_out" valueReference="7" causality="output"/>
    <Int16 name="int16_in" valueReference="8" causality="input" start="0"/>
    <Int16 name="int16_out" valueReference="9" causality="output"/>
    <UInt16 name="uint16_in" valueReference="10" causality="input" start="0"/>
    <UInt16 name="uint16_out" valueReference="11" causality="output"/>
    <Int32 name="int32_in" valueReference="12" causality="input" start="0"/>
    <Int32 name="int32_out" valueReference="13" causality="output"/>
    <UInt32 name="uint32_in" valueReference="14" causality="input" start="0"/>
    <UInt32 name="uint32_out" valueReference="15" causality="output"/>
    <Int64 name="int64_in" valueReference="16" causality="input" start="0"/>
    <Int64 name="int64_out" valueReference="17" causality="output"/>
    <UInt64 name="uint64_in" valueReference="18" causality="input" start="0"/>
    <UInt64 name="uint64_out" valueReference="19" causality="output"/>
    <Boolean name="boolean_in" valueReference="20" causality="input" start="0"/>
    <Boolean name="boolean_out" valueReference="21" causality="output"/>
    <String name="string_in" valueReference="22" causality="input">
      <Start value="two words"/>
    </String>
    <String name="string_out" valueReference="23" causality="output"/>
    <Float64 name="matrix_in" valueReference="24" causality="input" start="1 2 3 4">
      <Dimension valueReference="26"/>
      <Dimension start="2"/>
    </Float64>
    <Float64 name="matrix_out" valueReference="25" causality="output">
      <Dimension valueReference="26"/>
      <Dimension start="2"/>
    </Float64>
    <UInt64 name="rows" valueReference="26" causality="structuralParameter" start="2" max="8"/>
    <UInt64 name="'a * b'.huge[1]" valueReference="28" start="18446744073709551615" initial="exact"/>
    <Binary name="blob" valueReference="30" causality="output"/>
    <Float64 name="time" valueReference="33" causality="independent"/>
  </ModelVariables>
  <ModelStructure/>
</fmiModelDescription>

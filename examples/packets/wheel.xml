<?xml version="1.0" encoding="UTF-8"?>
<SpaceSystem xmlns="http://www.omg.org/spec/XTCE/20180204" name="Wheel"
             shortDescription="A reaction wheel whose packets begin with one byte for their kind">
  <TelemetryMetaData>
    <ParameterTypeSet>
      <IntegerParameterType name="byte" signed="false"><IntegerDataEncoding sizeInBits="8"/></IntegerParameterType>
      <EnumeratedParameterType name="mode">
        <IntegerDataEncoding sizeInBits="8"/>
        <EnumerationList><Enumeration value="0" label="off"/><Enumeration value="1" label="running"/></EnumerationList>
      </EnumeratedParameterType>
      <FloatParameterType name="speed">
        <UnitSet><Unit>rpm</Unit></UnitSet>
        <IntegerDataEncoding sizeInBits="16" encoding="twosComplement">
          <DefaultCalibrator><PolynomialCalibrator><Term coefficient="0.25" exponent="1"/></PolynomialCalibrator></DefaultCalibrator>
        </IntegerDataEncoding>
        <DefaultAlarm>
          <StaticAlarmRanges><WarningRange minInclusive="-5000" maxInclusive="5000"/></StaticAlarmRanges>
        </DefaultAlarm>
      </FloatParameterType>
    </ParameterTypeSet>
    <ParameterSet>
      <Parameter name="KIND" parameterTypeRef="byte"/>
      <Parameter name="MODE" parameterTypeRef="mode"/>
      <Parameter name="SPEED" parameterTypeRef="speed" shortDescription="Speed of the rotor"/>
    </ParameterSet>
    <ContainerSet>
      <SequenceContainer name="Report" abstract="true">
        <EntryList><ParameterRefEntry parameterRef="KIND"/></EntryList>
      </SequenceContainer>
      <SequenceContainer name="Status">
        <EntryList><ParameterRefEntry parameterRef="MODE"/><ParameterRefEntry parameterRef="SPEED"/></EntryList>
        <BaseContainer containerRef="Report">
          <RestrictionCriteria><Comparison parameterRef="KIND" value="129"/></RestrictionCriteria>
        </BaseContainer>
      </SequenceContainer>
    </ContainerSet>
  </TelemetryMetaData>
  <CommandMetaData>
    <ArgumentTypeSet>
      <FloatArgumentType name="torque">
        <UnitSet><Unit>Nm</Unit></UnitSet>
        <IntegerDataEncoding sizeInBits="16" encoding="twosComplement">
          <DefaultCalibrator><PolynomialCalibrator><Term coefficient="0.0001" exponent="1"/></PolynomialCalibrator></DefaultCalibrator>
        </IntegerDataEncoding>
        <ValidRangeSet><ValidRange minInclusive="-0.2" maxInclusive="0.2"/></ValidRangeSet>
      </FloatArgumentType>
    </ArgumentTypeSet>
    <MetaCommandSet>
      <MetaCommand name="SetTorque" shortDescription="Sets the motor's torque">
        <ArgumentList><Argument name="torque" argumentTypeRef="torque"/></ArgumentList>
        <CommandContainer name="SetTorque">
          <EntryList><FixedValueEntry name="kind" binaryValue="01" sizeInBits="8"/><ArgumentRefEntry argumentRef="torque"/></EntryList>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="Coast" shortDescription="Takes the torque away">
        <CommandContainer name="Coast">
          <EntryList><FixedValueEntry name="kind" binaryValue="02" sizeInBits="8"/></EntryList>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="GetStatus" shortDescription="Asks for one Status">
        <CommandContainer name="GetStatus">
          <EntryList><FixedValueEntry name="kind" binaryValue="03" sizeInBits="8"/></EntryList>
        </CommandContainer>
      </MetaCommand>
    </MetaCommandSet>
  </CommandMetaData>
</SpaceSystem>

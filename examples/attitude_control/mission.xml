<?xml version="1.0" encoding="UTF-8"?>
<SpaceSystem xmlns="http://www.omg.org/spec/XTCE/20180204" name="Attitude"
             shortDescription="The flight program's CCSDS space packets, of APID 100">
  <TelemetryMetaData>
    <ParameterTypeSet>
      <IntegerParameterType name="uint2" signed="false"><IntegerDataEncoding sizeInBits="2"/></IntegerParameterType>
      <IntegerParameterType name="uint5" signed="false"><IntegerDataEncoding sizeInBits="5"/></IntegerParameterType>
      <IntegerParameterType name="uint8" signed="false"><IntegerDataEncoding sizeInBits="8"/></IntegerParameterType>
      <IntegerParameterType name="uint11" signed="false"><IntegerDataEncoding sizeInBits="11"/></IntegerParameterType>
      <IntegerParameterType name="uint14" signed="false"><IntegerDataEncoding sizeInBits="14"/></IntegerParameterType>
      <IntegerParameterType name="uint16" signed="false"><IntegerDataEncoding sizeInBits="16"/></IntegerParameterType>
      <BooleanParameterType name="flag"><IntegerDataEncoding sizeInBits="8"/></BooleanParameterType>
      <EnumeratedParameterType name="mode">
        <IntegerDataEncoding sizeInBits="8"/>
        <EnumerationList>
          <Enumeration value="0" label="idle"/>
          <Enumeration value="1" label="detumble"/>
          <Enumeration value="2" label="pointing"/>
        </EnumerationList>
      </EnumeratedParameterType>
      <FloatParameterType name="rate">
        <UnitSet><Unit>rad/s</Unit></UnitSet>
        <FloatDataEncoding sizeInBits="32"/>
      </FloatParameterType>
      <FloatParameterType name="angle">
        <UnitSet><Unit>rad</Unit></UnitSet>
        <FloatDataEncoding sizeInBits="32"/>
      </FloatParameterType>
      <FloatParameterType name="wheel_speed">
        <UnitSet><Unit>rpm</Unit></UnitSet>
        <FloatDataEncoding sizeInBits="32"/>
        <DefaultAlarm>
          <StaticAlarmRanges><WarningRange minInclusive="-5000" maxInclusive="5000"/></StaticAlarmRanges>
        </DefaultAlarm>
      </FloatParameterType>
    </ParameterTypeSet>
    <ParameterSet>
      <Parameter name="packet_type" parameterTypeRef="uint5"/>
      <Parameter name="apid" parameterTypeRef="uint11"/>
      <Parameter name="grouping" parameterTypeRef="uint2"/>
      <Parameter name="sequence" parameterTypeRef="uint14"/>
      <Parameter name="length" parameterTypeRef="uint16"/>
      <Parameter name="mode" parameterTypeRef="mode" shortDescription="What the controller does"/>
      <Parameter name="has_stars" parameterTypeRef="flag" shortDescription="Whether the attitude is known"/>
      <Parameter name="accepted" parameterTypeRef="uint8" shortDescription="Telecommands obeyed"/>
      <Parameter name="rejected" parameterTypeRef="uint8" shortDescription="Telecommands refused"/>
      <Parameter name="rate_x" parameterTypeRef="rate"/>
      <Parameter name="rate_y" parameterTypeRef="rate"/>
      <Parameter name="rate_z" parameterTypeRef="rate"/>
      <Parameter name="error_x" parameterTypeRef="angle"/>
      <Parameter name="error_y" parameterTypeRef="angle"/>
      <Parameter name="error_z" parameterTypeRef="angle"/>
      <Parameter name="wheel_x" parameterTypeRef="wheel_speed"/>
      <Parameter name="wheel_y" parameterTypeRef="wheel_speed"/>
      <Parameter name="wheel_z" parameterTypeRef="wheel_speed"/>
    </ParameterSet>
    <ContainerSet>
      <SequenceContainer name="SpacePacket" abstract="true">
        <EntryList>
          <ParameterRefEntry parameterRef="packet_type"/>
          <ParameterRefEntry parameterRef="apid"/>
          <ParameterRefEntry parameterRef="grouping"/>
          <ParameterRefEntry parameterRef="sequence"/>
          <ParameterRefEntry parameterRef="length"/>
        </EntryList>
      </SequenceContainer>
      <SequenceContainer name="Housekeeping" shortDescription="Sent every second">
        <EntryList>
          <ParameterRefEntry parameterRef="mode"/>
          <ParameterRefEntry parameterRef="has_stars"/>
          <ParameterRefEntry parameterRef="accepted"/>
          <ParameterRefEntry parameterRef="rejected"/>
          <ParameterRefEntry parameterRef="rate_x"/>
          <ParameterRefEntry parameterRef="rate_y"/>
          <ParameterRefEntry parameterRef="rate_z"/>
          <ParameterRefEntry parameterRef="error_x"/>
          <ParameterRefEntry parameterRef="error_y"/>
          <ParameterRefEntry parameterRef="error_z"/>
          <ParameterRefEntry parameterRef="wheel_x"/>
          <ParameterRefEntry parameterRef="wheel_y"/>
          <ParameterRefEntry parameterRef="wheel_z"/>
        </EntryList>
        <BaseContainer containerRef="SpacePacket">
          <RestrictionCriteria>
            <ComparisonList>
              <Comparison parameterRef="packet_type" value="0"/>
              <Comparison parameterRef="apid" value="100"/>
              <Comparison parameterRef="grouping" value="3"/>
            </ComparisonList>
          </RestrictionCriteria>
        </BaseContainer>
      </SequenceContainer>
    </ContainerSet>
  </TelemetryMetaData>
  <CommandMetaData>
    <ArgumentTypeSet>
      <IntegerArgumentType name="code" signed="false"><IntegerDataEncoding sizeInBits="8"/></IntegerArgumentType>
      <EnumeratedArgumentType name="mode">
        <IntegerDataEncoding sizeInBits="8"/>
        <EnumerationList>
          <Enumeration value="0" label="idle"/>
          <Enumeration value="1" label="detumble"/>
          <Enumeration value="2" label="pointing"/>
        </EnumerationList>
      </EnumeratedArgumentType>
      <FloatArgumentType name="component">
        <FloatDataEncoding sizeInBits="32"/>
        <ValidRangeSet><ValidRange minInclusive="-1" maxInclusive="1"/></ValidRangeSet>
      </FloatArgumentType>
    </ArgumentTypeSet>
    <MetaCommandSet>
      <MetaCommand name="Telecommand" abstract="true">
        <ArgumentList><Argument name="code" argumentTypeRef="code"/></ArgumentList>
        <CommandContainer name="TelecommandHeader">
          <EntryList>
            <FixedValueEntry name="packet_type" binaryValue="02" sizeInBits="5"/>
            <FixedValueEntry name="apid" binaryValue="0064" sizeInBits="11"/>
            <FixedValueEntry name="grouping" binaryValue="03" sizeInBits="2"/>
            <!-- The link fills these two in. -->
            <FixedValueEntry name="sequence" binaryValue="0000" sizeInBits="14"/>
            <FixedValueEntry name="length" binaryValue="0000" sizeInBits="16"/>
            <ArgumentRefEntry argumentRef="code"/>
          </EntryList>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="SetMode" shortDescription="Tells the controller what to do">
        <BaseMetaCommand metaCommandRef="Telecommand">
          <ArgumentAssignmentList><ArgumentAssignment argumentName="code" argumentValue="1"/></ArgumentAssignmentList>
        </BaseMetaCommand>
        <ArgumentList><Argument name="mode" argumentTypeRef="mode"/></ArgumentList>
        <CommandContainer name="SetMode">
          <EntryList><ArgumentRefEntry argumentRef="mode"/></EntryList>
          <BaseContainer containerRef="TelecommandHeader"/>
        </CommandContainer>
      </MetaCommand>
      <MetaCommand name="SetTarget" shortDescription="Sets the attitude to point at, as a unit quaternion">
        <BaseMetaCommand metaCommandRef="Telecommand">
          <ArgumentAssignmentList><ArgumentAssignment argumentName="code" argumentValue="2"/></ArgumentAssignmentList>
        </BaseMetaCommand>
        <ArgumentList>
          <Argument name="w" argumentTypeRef="component"/>
          <Argument name="x" argumentTypeRef="component" initialValue="0"/>
          <Argument name="y" argumentTypeRef="component" initialValue="0"/>
          <Argument name="z" argumentTypeRef="component" initialValue="0"/>
        </ArgumentList>
        <CommandContainer name="SetTarget">
          <EntryList>
            <ArgumentRefEntry argumentRef="w"/>
            <ArgumentRefEntry argumentRef="x"/>
            <ArgumentRefEntry argumentRef="y"/>
            <ArgumentRefEntry argumentRef="z"/>
          </EntryList>
          <BaseContainer containerRef="TelecommandHeader"/>
        </CommandContainer>
      </MetaCommand>
    </MetaCommandSet>
  </CommandMetaData>
</SpaceSystem>

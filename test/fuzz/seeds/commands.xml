<SpaceSystem name="S"><CommandMetaData>
<ArgumentTypeSet>
<IntegerArgumentType name="u"><IntegerDataEncoding sizeInBits="8"/><ValidRangeSet><ValidRange minInclusive="0" maxInclusive="9"/></ValidRangeSet></IntegerArgumentType>
<BooleanArgumentType name="b" oneStringValue="ON"><IntegerDataEncoding sizeInBits="1"/></BooleanArgumentType>
<FloatArgumentType name="f"><IntegerDataEncoding sizeInBits="7"><DefaultCalibrator><PolynomialCalibrator><Term exponent="2" coefficient="0.5"/></PolynomialCalibrator></DefaultCalibrator></IntegerDataEncoding></FloatArgumentType>
<StringArgumentType name="s"><StringDataEncoding encoding="UTF-16LE"><Variable maxSizeInBits="64"><DynamicValue><ArgumentInstanceRef argumentRef="n"/><LinearAdjustment slope="8"/></DynamicValue></Variable></StringDataEncoding></StringArgumentType>
<ArrayArgumentType name="a" arrayTypeRef="u"><DimensionList><Dimension><StartingIndex><FixedValue>1</FixedValue></StartingIndex><EndingIndex><DynamicValue><ArgumentInstanceRef argumentRef="n"/></DynamicValue></EndingIndex></Dimension></DimensionList></ArrayArgumentType>
<AggregateArgumentType name="g"><MemberList><Member name="b" typeRef="b" initialValue="ON"/><Member name="f" typeRef="f"/></MemberList></AggregateArgumentType>
</ArgumentTypeSet>
<MetaCommandSet>
<MetaCommand name="B" abstract="true"><ArgumentList><Argument name="o" argumentTypeRef="u"/></ArgumentList><CommandContainer name="B"><EntryList><ArgumentRefEntry argumentRef="o"/></EntryList><BaseContainer containerRef="H"/></CommandContainer></MetaCommand>
<MetaCommand name="C"><BaseMetaCommand metaCommandRef="B"><ArgumentAssignmentList><ArgumentAssignment argumentName="o" argumentValue="7"/></ArgumentAssignmentList></BaseMetaCommand><ArgumentList><Argument name="n" argumentTypeRef="u"/><Argument name="a" argumentTypeRef="a"/><Argument name="g" argumentTypeRef="g"/><Argument name="s" argumentTypeRef="s"/></ArgumentList><CommandContainer name="C"><EntryList><ArgumentRefEntry argumentRef="n"/><ArgumentRefEntry argumentRef="a"/><ArgumentRefEntry argumentRef="g"/><ArgumentRefEntry argumentRef="s"/></EntryList></CommandContainer></MetaCommand>
<MetaCommand name="D"><CommandContainer name="D"><BinaryEncoding><ErrorDetectCorrect><CRC width="16"><Polynomial>1021</Polynomial><InitRemainder>FFFF</InitRemainder></CRC></ErrorDetectCorrect></BinaryEncoding><EntryList><FixedValueEntry binaryValue="05" sizeInBits="3"><LocationInContainerInBits referenceLocation="containerStart"><FixedValue>9</FixedValue></LocationInContainerInBits></FixedValueEntry></EntryList></CommandContainer></MetaCommand>
</MetaCommandSet>
<CommandContainerSet><CommandContainer name="H"><EntryList><FixedValueEntry binaryValue="EB90"/></EntryList></CommandContainer></CommandContainerSet>
</CommandMetaData></SpaceSystem>

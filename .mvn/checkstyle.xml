<?xml version="1.0"?>
<!DOCTYPE module PUBLIC "-//Checkstyle//DTD Checkstyle Configuration 1.3//EN"
    "https://checkstyle.org/dtds/configuration_1_3.dtd">
<!-- Layout belongs to the formatter and bug patterns to Error Prone; this holds what neither does. -->
<module name="Checker">
  <module name="FileLength">
    <property name="max" value="400"/>
  </module>
  <module name="SuppressionSingleFilter">
    <property name="id" value="jvmDefaults"/>
    <property name="files" value="src[\\/](test|bench)[\\/]"/>
  </module>
  <module name="TreeWalker">
    <!-- Error Prone finds the calls that leave out a locale, a zone or a charset. These ask for the default by name. -->
    <module name="RegexpSinglelineJava">
      <property name="id" value="jvmDefaults"/>
      <property name="format"
                value="(Locale|TimeZone)\.getDefault\(|systemDefault(Zone)?\(|defaultCharset\(|WRITE_ENUMS_TO_LOWERCASE|new (Gregorian)?Calendar\(\)|Timestamp\.valueOf\("/>
      <property name="ignoreComments" value="true"/>
      <property name="message" value="This depends on the JVM''s default locale, zone or charset."/>
    </module>
    <module name="AvoidStarImport"/>
    <module name="ConstantName"/>
    <module name="EmptyCatchBlock"/>
    <module name="EqualsHashCode"/>
    <module name="FallThrough"/>
    <module name="MemberName"/>
    <module name="MethodLength">
      <property name="max" value="70"/>
    </module>
    <module name="MethodName"/>
    <module name="ModifierOrder"/>
    <module name="NeedBraces"/>
    <module name="OneTopLevelClass"/>
    <module name="SimplifyBooleanExpression"/>
    <module name="SimplifyBooleanReturn"/>
    <module name="StringLiteralEquality"/>
    <module name="TypeName">
      <property name="format" value="^(?!.*(Impl|Manager|Helper|Utils?)$)[A-Z][A-Za-z0-9]*$"/>
    </module>
    <module name="TodoComment">
      <property name="format" value="TODO|FIXME"/>
    </module>
  </module>
</module>

find_package(Kotlin QUIET)
galpi_leave_out_unless(Kotlin_FOUND "Kotlin")

file(GLOB sources CONFIGURE_DEPENDS *.kt)
add_half(kotlin SOURCES ${sources} CLASSPATH ${GALPI_JAVA_JAR} DEPENDS galpi_java
         OPTIONS -Xexplicit-api=strict -java-parameters ${strict})

# Fortran and Ada compile their binding with the model, since what a compiler makes of it suits only
# that compiler. So those two are installed as source, whatever this host has.
install(DIRECTORY fortran ada DESTINATION ${CMAKE_INSTALL_DATADIR}/orrery/bindings
        USE_SOURCE_PERMISSIONS)

# The programs find the Java binding from where they are, in the build tree as when installed.
set(java_destination ${CMAKE_INSTALL_LIBDIR}/orrery)
file(RELATIVE_PATH from_programs ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/orrery)
target_compile_definitions(orrery_smi PRIVATE ORRERY_JAVA_FOLDER="${from_programs}")
cmake_path(SET java_folder NORMALIZE ${PROJECT_BINARY_DIR}/bin/${from_programs})

set_property(GLOBAL PROPERTY ORRERY_BINDINGS ${CMAKE_CURRENT_SOURCE_DIR})

if(ORRERY_JAVAC)
  file(REAL_PATH ${ORRERY_JAVAC} javac)
  cmake_path(GET javac PARENT_PATH jdk_programs)
  find_path(ORRERY_JNI_FOLDER jni.h HINTS ${jdk_programs}/../include)
endif()
# A JVM takes faults on purpose and frees nothing at exit, and a sanitizer reports both.
if(NOT ORRERY_JAVAC OR NOT ORRERY_JAR OR NOT ORRERY_JNI_FOLDER OR ORRERY_SANITIZE)
  message(STATUS "No Java models: they need default-jdk-headless, and a build without sanitizers")
  return()
endif()

file(GLOB classes CONFIGURE_DEPENDS java/orrery/smi/*.java)
orrery_add_jar(orrery_smi_jar ${java_folder}/orrery-smi.jar SOURCES ${classes}
               OPTIONS --release 11 -Xlint:all -XDstringConcat=inline)
set_property(GLOBAL PROPERTY ORRERY_SMI_JAR ${java_folder}/orrery-smi.jar)

add_library(orrery_java MODULE java/jvm.cpp java/natives.cpp)
target_include_directories(orrery_java SYSTEM PRIVATE ${ORRERY_JNI_FOLDER}
                                                      ${ORRERY_JNI_FOLDER}/linux)
target_include_directories(orrery_java PRIVATE ${PROJECT_BINARY_DIR}/include/smi)
target_link_libraries(orrery_java PRIVATE Orrery::smi_header Threads::Threads ${CMAKE_DL_LIBS})
set_target_properties(orrery_java PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${java_folder}
                                             CXX_VISIBILITY_PRESET hidden)
add_dependencies(orrery_java orrery_smi_jar)

install(TARGETS orrery_java DESTINATION ${java_destination})
install(FILES ${java_folder}/orrery-smi.jar DESTINATION ${java_destination})

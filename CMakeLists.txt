cmake_minimum_required(VERSION 3.20)
project(action_understanding)

find_package(ament_cmake REQUIRED)
find_package(ament_cmake_python REQUIRED)
find_package(rosidl_default_generators REQUIRED)
set(interface_dependencies action_msgs builtin_interfaces geometry_msgs std_msgs)
foreach(dependency ${interface_dependencies})
  find_package(${dependency} REQUIRED)
endforeach()

# The ROS wheels on PyPI name include folders of the machine that built them, which CMake refuses.
get_directory_property(imported_targets IMPORTED_TARGETS)
list(FILTER imported_targets INCLUDE REGEX "__rosidl_generator_py$")
foreach(target ${imported_targets})
  get_property(folders TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES)
  list(FILTER folders EXCLUDE REGEX "^/opt/(python|_internal)/")
  set_property(TARGET ${target} PROPERTY INTERFACE_INCLUDE_DIRECTORIES ${folders})
endforeach()

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} msg/*.msg action/*.action)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES ${interface_dependencies})

foreach(node tube_node progress_node intent_node source_node)
  configure_file(${PROJECT_NAME}/ros/node.in executables/${node} @ONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/executables/${node} DESTINATION lib/${PROJECT_NAME})
endforeach()
install(DIRECTORY config launch DESTINATION share/${PROJECT_NAME} PATTERN "*.pyc" EXCLUDE)

option(INSTALL_PYTHON_CODE "Off under setup.py, where setuptools installs it" ON)
if(INSTALL_PYTHON_CODE)
  # The generated messages have claimed ament_python_install_package for this name. A pip
  # development install leaves its own messages in the source folder, and those must stay out.
  file(GLOB_RECURSE files CONFIGURE_DEPENDS RELATIVE ${PROJECT_SOURCE_DIR} ${PROJECT_NAME}/*)
  list(FILTER files EXCLUDE REGEX "^${PROJECT_NAME}/(msg|action)/|\\.(pyc|so)$")
  foreach(file ${files})
    get_filename_component(folder ${file} DIRECTORY)
    install(FILES ${file} DESTINATION ${PYTHON_INSTALL_DIR}/${folder})
  endforeach()

  configure_file(${PROJECT_NAME}/ros/command.in executables/action-understanding COPYONLY)
  install(PROGRAMS ${PROJECT_BINARY_DIR}/executables/action-understanding DESTINATION bin)
endif()

if(BUILD_TESTING)
  # ament_add_pytest_test would do nothing if the package were built before pytest was installed,
  # and would keep to the Python of the build. Like the nodes, the tests take the active one.
  find_package(ament_cmake_test REQUIRED)
  set(results ${AMENT_TEST_RESULTS_DIR}/${PROJECT_NAME}/pytest.xunit.xml)
  ament_add_test(pytest
    COMMAND python3 -m pytest ${PROJECT_SOURCE_DIR}/test -p no:cacheprovider --junit-xml=${results}
    RESULT_FILE ${results}
    TIMEOUT 3600)
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()

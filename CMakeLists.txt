cmake_minimum_required(VERSION 3.20)
project(multimodal_perception)

option(INTERFACES_ONLY "Install only the messages and services, beside an editable pip install" OFF)

find_package(ament_cmake REQUIRED)
find_package(rosidl_default_generators REQUIRED)
find_package(std_msgs REQUIRED)

file(GLOB interfaces CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" msg/*.msg srv/*.srv)
rosidl_generate_interfaces(${PROJECT_NAME} ${interfaces} DEPENDENCIES std_msgs)

ament_get_python_install_dir(python_dir)
set(package_dir "${python_dir}/${PROJECT_NAME}")

if(INTERFACES_ONLY)
  # Without this file the generated modules extend the checkout's package instead of hiding it.
  install(CODE "file(REMOVE \"\${CMAKE_INSTALL_PREFIX}/${package_dir}/__init__.py\")")
else()
  # ament_python_install_package clashes with the generated package of the same name.
  install(DIRECTORY ${PROJECT_NAME}/ DESTINATION "${package_dir}"
    FILES_MATCHING PATTERN "*.py" PATTERN "*.ogg" PATTERN "*.xml" PATTERN "page.*" PATTERN "py.typed"
    PATTERN "__pycache__" EXCLUDE PATTERN "presets" EXCLUDE PATTERN "definitions" EXCLUDE)
  # In the checkout these two are links, which would dangle once installed.
  install(DIRECTORY config/ DESTINATION "${package_dir}/settings/presets")
  install(DIRECTORY msg/ DESTINATION "${package_dir}/recordings/definitions")
  install(DIRECTORY launch config DESTINATION share/${PROJECT_NAME} PATTERN "__pycache__" EXCLUDE)
  foreach(node sense binding bridge player teacher monitor probe)
    configure_file(tools/node.in "${CMAKE_CURRENT_BINARY_DIR}/nodes/${node}" @ONLY)
    install(PROGRAMS "${CMAKE_CURRENT_BINARY_DIR}/nodes/${node}" DESTINATION lib/${PROJECT_NAME})
  endforeach()
endif()

ament_export_dependencies(rosidl_default_runtime)
ament_package()

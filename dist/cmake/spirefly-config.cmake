# find_package(spirefly) gives spirefly::spirefly, spirefly::dxcompiler and spirefly_add_shaders().

cmake_policy(PUSH)
cmake_policy(VERSION 3.21...3.31)

if(NOT TARGET spirefly::spirefly)
  cmake_path(SET _spirefly_prefix NORMALIZE "${CMAKE_CURRENT_LIST_DIR}/../../..")
  add_executable(spirefly::spirefly IMPORTED)
  set_target_properties(spirefly::spirefly PROPERTIES IMPORTED_LOCATION "${_spirefly_prefix}bin/spirefly")
  file(GLOB _spirefly_library "${_spirefly_prefix}lib/libdxcompiler.*")
  add_library(spirefly::dxcompiler SHARED IMPORTED)
  set_target_properties(spirefly::dxcompiler PROPERTIES
    IMPORTED_LOCATION "${_spirefly_library}"
    INTERFACE_INCLUDE_DIRECTORIES "${_spirefly_prefix}include"
    INTERFACE_COMPILE_FEATURES cxx_std_14)
  unset(_spirefly_prefix)
  unset(_spirefly_library)
endif()

# The profile that a name such as blur.comp.hlsl or blur.cs.hlsl stands for.
function(_spirefly_profile_of source result)
  foreach(words IN ITEMS vs|vert ps|frag cs|comp gs|geom hs|tesc ds|tese ms|mesh as|task
                         lib|rgen|rmiss|rchit|rahit|rint|rcall)
    if(source MATCHES "\\.(${words})\\.hlsl$")
      string(REGEX REPLACE "\\|.*" "_6_8" profile "${words}")
      set(${result} "${profile}" PARENT_SCOPE)
      return()
    endif()
  endforeach()
  message(FATAL_ERROR "spirefly_add_shaders: give a PROFILE, or name the stage in ${source} as blur.comp.hlsl does")
endfunction()

# spirefly_add_shaders(<target> SOURCES <file>... [HEADERS] [PROFILE <profile>] [ENTRY <name>] [OUTPUT_DIRECTORY <dir>]
#                      [DEFINES <name[=value]>...] [INCLUDE_DIRECTORIES <dir>...] [FLAGS <dxc flag>...])
#
# Makes an interface library that compiles each source to a module. With HEADERS there is a C header beside each, on the
# include path of whatever links the target.
function(spirefly_add_shaders target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "HEADERS" "PROFILE;ENTRY;OUTPUT_DIRECTORY"
                        "SOURCES;DEFINES;INCLUDE_DIRECTORIES;FLAGS")
  if(DEFINED arg_UNPARSED_ARGUMENTS OR NOT DEFINED arg_SOURCES)
    message(FATAL_ERROR "spirefly_add_shaders: the files follow SOURCES. Not understood: '${arg_UNPARSED_ARGUMENTS}'")
  endif()
  if(NOT DEFINED arg_OUTPUT_DIRECTORY)
    set(arg_OUTPUT_DIRECTORY "${target}")
  endif()
  cmake_path(ABSOLUTE_PATH arg_OUTPUT_DIRECTORY BASE_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" OUTPUT_VARIABLE folder)

  set(flags -spirv)
  if(DEFINED arg_ENTRY)
    list(APPEND flags -E "${arg_ENTRY}")
  endif()
  foreach(define IN LISTS arg_DEFINES)
    list(APPEND flags "-D${define}")
  endforeach()
  foreach(directory IN LISTS arg_INCLUDE_DIRECTORIES)
    cmake_path(ABSOLUTE_PATH directory)
    list(APPEND flags "-I${directory}")
  endforeach()

  set(modules "")
  foreach(source IN LISTS arg_SOURCES)
    cmake_path(ABSOLUTE_PATH source)
    cmake_path(GET source STEM LAST_ONLY name)
    set(module "${folder}/${name}.spv")
    if(module IN_LIST modules)
      message(FATAL_ERROR "spirefly_add_shaders: two sources are called ${name}; give one a target of its own")
    endif()
    list(APPEND modules "${module}")
    if(DEFINED arg_PROFILE)
      set(profile "${arg_PROFILE}")
    else()
      _spirefly_profile_of("${source}" profile)
    endif()
    set(header "")
    set(header_flags "")
    if(arg_HEADERS)
      string(MAKE_C_IDENTIFIER "${name}" variable)
      set(header "${folder}/${name}.h")
      set(header_flags -Fh "${header}" -Vn "${variable}")
    endif()
    add_custom_command(
      OUTPUT "${module}" ${header}
      COMMAND "${CMAKE_COMMAND}" -E make_directory "${folder}"
      COMMAND spirefly::spirefly ${flags} -T "${profile}" ${arg_FLAGS} "${source}" -Fo "${module}" ${header_flags}
              -MD -MF "${module}.d"
      DEPENDS "${source}" spirefly::spirefly
      DEPFILE "${module}.d"
      COMMENT "Compiling shader ${name}"
      VERBATIM)
  endforeach()

  add_library(${target} INTERFACE ${modules})
  target_include_directories(${target} INTERFACE "$<BUILD_INTERFACE:${folder}>")
endfunction()

cmake_policy(POP)

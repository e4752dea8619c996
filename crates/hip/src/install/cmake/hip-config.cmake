# find_package(hip), for projects that have spirefly as their C++ compiler.
if(NOT TARGET hip::host)
  add_library(hip::amdhip64 SHARED IMPORTED)
  set_target_properties(hip::amdhip64 PROPERTIES
    IMPORTED_LOCATION "${_SPIREFLY_RUNTIME}"
    INTERFACE_INCLUDE_DIRECTORIES "${_SPIREFLY_INCLUDE}"
    INTERFACE_COMPILE_DEFINITIONS "__HIP_PLATFORM_AMD__=1")

  add_library(hip::host INTERFACE IMPORTED)
  target_link_libraries(hip::host INTERFACE hip::amdhip64)

  if(NOT GPU_TARGETS)
    set(GPU_TARGETS "${AMDGPU_TARGETS}")
  endif()
  list(TRANSFORM GPU_TARGETS PREPEND "--offload-arch=" OUTPUT_VARIABLE _SPIREFLY_TARGETS)
  add_library(hip::device INTERFACE IMPORTED)
  target_link_libraries(hip::device INTERFACE hip::host)
  target_compile_options(hip::device INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:SHELL:-x hip;${_SPIREFLY_TARGETS}>")
  target_link_options(hip::device INTERFACE "$<$<LINK_LANGUAGE:CXX>:--hip-link;${_SPIREFLY_TARGETS}>")
endif()

# ROCm's libraries check this name, to be sure that a clang compiles their code.
if(NOT HIP_CXX_COMPILER)
  set(HIP_CXX_COMPILER "${_SPIREFLY_CLANG}")
endif()
set(HIP_COMPILER clang)
set(HIP_PLATFORM amd)
set(HIP_RUNTIME rocclr)
foreach(_prefix IN ITEMS hip HIP)
  set(${_prefix}_INCLUDE_DIR "${_SPIREFLY_INCLUDE}")
  set(${_prefix}_INCLUDE_DIRS "${_SPIREFLY_INCLUDE}")
  set(${_prefix}_LIBRARIES hip::host hip::device)
endforeach()

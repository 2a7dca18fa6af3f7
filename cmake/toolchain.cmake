# Compiler settings for everything in this project.

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/bin")

# No NDEBUG: assertions stay on in releases.
set(CMAKE_CXX_FLAGS_RELEASE "-O2")

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    -fno-semantic-interposition -ffunction-sections)
add_link_options(LINKER:--gc-sections)
if(CMAKE_CXX_COMPILER_ID STREQUAL "GNU" AND CMAKE_CXX_COMPILER_VERSION VERSION_LESS 13)
  add_compile_options(-Wno-restrict) # g++ 12 reports it for every "text" + std::string
endif()
if(P2HP_WARNINGS_AS_ERRORS)
  add_compile_options(-Werror)
endif()

set(P2HP_SANITIZERS "" CACHE STRING "For -fsanitize=, such as address,undefined")
if(P2HP_SANITIZERS)
  # In the flags, not the options, so that the tests can hand them to a project that uses the SDK.
  string(APPEND CMAKE_CXX_FLAGS " -fsanitize=${P2HP_SANITIZERS} -fno-sanitize-recover=all")
  set(CMAKE_CXX_FLAGS_RELEASE "-O1 -g1")
  add_compile_definitions(P2HP_SANITIZED)
endif()

find_program(P2HP_CCACHE ccache)
if(P2HP_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
  # Without this sloppiness, ccache keeps no file that uses precompiled headers.
  set(CMAKE_CXX_COMPILER_LAUNCHER env "CCACHE_BASEDIR=${PROJECT_SOURCE_DIR}"
                                  CCACHE_SLOPPINESS=pch_defines,time_macros "${P2HP_CCACHE}")
endif()

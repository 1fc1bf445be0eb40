include("@torch@/share/cmake/Torch/TorchConfig.cmake")

# With no MKL installed these are /lib/intel64 and the like. Nix's linker drops them, and CMake then
# refuses to install a program whose search path is not what it asked for.
if(TARGET caffe2::mkl)
  set_property(TARGET caffe2::mkl PROPERTY INTERFACE_LINK_DIRECTORIES "")
endif()

# An installed program must still find torch's libraries.
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)

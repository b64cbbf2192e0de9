add_subdirectory(Engine)
add_subdirectory(Api)

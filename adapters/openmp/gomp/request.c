/* A library with nothing but a name; CMakeLists.txt says what for. */

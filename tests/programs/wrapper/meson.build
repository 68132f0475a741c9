project('sample', 'c', default_options: ['buildtype=release'])
cc = meson.get_compiler('c')
cc.has_function('printf')
cc.has_function('no_such_function')
cc.has_argument('-fno-such-option')
cc.run('int main(void) { return 0; }', name: 'programs run')
executable('serial', 'main.c', link_with: static_library('kernel', 'kernel.c'), install: true)
# An older Meson does not know the newest compilers' OpenMP.
openmp = dependency('openmp', required: false)
if not openmp.found()
    openmp = declare_dependency(compile_args: '-fopenmp', link_args: '-fopenmp')
endif
executable('team', 'team.c', dependencies: openmp)

#!/usr/bin/env bash
# Run by `cargo xtask check-install` in the folder of the CMake page's project, with the archive unpacked in $prefix.
set -x
: "${prefix:?}"

# An edit to a header rebuilds the shaders that include it, and no others.
for generator in Ninja "Unix Makefiles"; do
  cmake -B "by $generator" -G "$generator" -Werror=dev --warn-uninitialized
  cmake --build "by $generator"
  [[ $(cmake --build "by $generator") != *"Compiling shader"* ]]
  sleep 0.1
  touch examples/shaders/scene.hlsli
  rebuilt=$(cmake --build "by $generator")
  [[ $rebuilt == *"Compiling shader lit.frag"* && $rebuilt != *"Compiling shader blur.comp"* ]]
  spirv-val --target-env vulkan1.3 "by $generator/shaders/lit.frag.spv"
done

# Each shell completes a flag's value.
line="spirefly -spirv -fspv-target-env=vulkan1.1s"
(
  # shellcheck source=/dev/null
  source "$prefix/share/bash-completion/completions/spirefly"
  COMP_LINE=$line COMP_POINT=${#line} _spirefly spirefly "${line##*=}" =
  [[ ${COMPREPLY[*]} == vulkan1.1spirv1.4 ]]
)
answer=$(fish --no-config -c "source '$prefix/share/fish/vendor_completions.d/spirefly.fish'; complete -C '$line'")
[[ $answer == -fspv-target-env=vulkan1.1spirv1.4 ]]
# zsh's `compadd` works only at a prompt, so here it prints.
answer=$(zsh -fc "compadd() { print -- \${@:#-(-|S)} }; words=($line); CURRENT=3; PREFIX=\$words[3]
  source '$prefix/share/zsh/site-functions/_spirefly'")
[[ $answer == *-fspv-target-env=vulkan1.1spirv1.4* ]]

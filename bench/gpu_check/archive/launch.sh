#!/usr/bin/env bash
# Runs a command with the archive's libraries. Each link in bin/ runs the program of its name in libexec/ that way.
# They are kept from everything else, because Python's packages may need a newer libstdc++ or OpenSSL than these.
here=$(dirname "$(readlink -f "${BASH_SOURCE[0]}")")
name=$(basename "$0")

export LD_LIBRARY_PATH=$here/lib${HAYATE_CUDA_FOLDERS:+:$HAYATE_CUDA_FOLDERS}${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}
export HAYATE_FIXTURES=$here/fixtures
[[ $name == launch.sh ]] || set -- "$here/libexec/$name" "$@"
exec "$@"

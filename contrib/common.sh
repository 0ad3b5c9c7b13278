# shellcheck shell=bash
# What the scripts here share: the package lists, and a build that installs into itself.

# shellcheck disable=SC2034  # each script takes the lists that it needs
{
  engine_packages=(g++ meson ninja-build pkgconf libucx-dev ucx-utils libhwloc-dev libhwy-dev
    libboost-dev libfmt-dev libcli11-dev nlohmann-json3-dev)
  build_packages=("${engine_packages[@]}" libopenmpi-dev openmpi-bin libmpich-dev mpich)
  optional_packages=(libfabric-dev libsimgrid-dev libdlib-dev libfccp-dev help2man)
  test_packages=("${optional_packages[@]}" gfortran libgtest-dev libgmock-dev librapidcheck-dev
    python3-pytest python3-mpi4py hpcc iproute2 gnuplot-nox graphviz abigail-tools cmake make
    environment-modules)
  lint_packages=(git clang-format-19 clang-tidy-19 shellcheck flake8)
  torch_packages=(pytorch-cpu numpy pip setuptools) # from conda-forge
  conda=${XDG_CACHE_HOME:-$HOME/.cache}/ucg
}

cd "$(dirname "${BASH_SOURCE[0]}")/.." || exit

die() {
  echo "${0##*/}: $*" >&2
  exit 1
}

# Prints the comment at the top of the running script.
usage() {
  sed -n '2,/^[^#]/s/^# \?//p' "contrib/${0##*/}"
}

refuse_option() {
  echo "${0##*/}: unknown option '$1'" >&2
  usage >&2
  exit 2
}

install_missing() {
  if ! command -v apt-get >/dev/null; then
    echo "This is not Debian, so these packages are taken to be installed: $*" >&2
    return
  fi
  local package missing=() as_root=()
  for package; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed* ]] ||
      missing+=("$package")
  done
  ((${#missing[@]})) || return 0
  if ((EUID != 0)); then
    command -v sudo >/dev/null || die "as root, run: apt-get install ${missing[*]}"
    as_root=(sudo)
  fi
  echo "Installing ${missing[*]}"
  "${as_root[@]}" apt-get update -qq
  "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive \
    apt-get install -y -qq --no-install-recommends "${missing[@]}"
}

# fetch_from_conda PREFIX PACKAGE...: makes that environment, unless it is there.
fetch_from_conda() {
  [[ -f $1/.complete ]] && return
  command -v micromamba >/dev/null || die "this needs micromamba on the PATH, to fetch ${*:2}"
  rm -rf "$1"
  micromamba create -y -q -p "$1" --override-channels -c conda-forge "${@:2}"
  touch "$1/.complete"
}

# configure FOLDER [MESON_OPTION...]
configure() {
  local folder=$1 again=()
  shift
  [[ -f $folder/build.ninja ]] && again=(--reconfigure)
  meson setup "${again[@]}" "$folder" --prefix "$PWD/$folder/prefix" "$@"
}

# build_and_install FOLDER [MESON_OPTION...]: leaves the programs in FOLDER/prefix/bin.
build_and_install() {
  configure "$@" && meson compile -C "$1" && rm -rf "$1/prefix" && meson install -C "$1" --quiet
}

project_version() {
  sed -n "s/^  version: '\(.*\)',$/\1/p" meson.build
}

# Build it from `meson dist`'s archive: rpmbuild -ta ucg-VERSION.tar.xz

Name:           ucg
Version:        0.2.0
Release:        1%{?dist}
Summary:        Collective engine on UCX for unmodified MPI programs
License:        BSD-3-Clause
Source0:        %{name}-%{version}.tar.xz

BuildRequires:  gcc-c++ >= 12
BuildRequires:  libstdc++-static
BuildRequires:  meson >= 1.0
BuildRequires:  help2man
BuildRequires:  boost-devel
BuildRequires:  pkgconfig(ucx) >= 1.13
BuildRequires:  pkgconfig(hwloc) >= 2.1
BuildRequires:  pkgconfig(libhwy) >= 1.0
BuildRequires:  pkgconfig(fmt)
BuildRequires:  pkgconfig(CLI11)
BuildRequires:  pkgconfig(nlohmann_json)
BuildRequires:  pkgconfig(libfabric)
Requires:       hwloc-libs >= 2.1
Suggests:       gnuplot
Suggests:       graphviz

%description
UCG runs the collectives of Open MPI and MPICH programs over shared memory and
UCX. Put ucg_run between the launcher and the program.

%package devel
Summary:        Headers of UCG's C API
Requires:       %{name}%{?_isa} = %{version}-%{release}

%description devel
The C API gives UCG's collectives to programs that have no MPI.

%prep
%autosetup

%build
meson setup build --prefix %{_prefix} --libdir %{_lib} -Dofi=enabled -Dman=enabled \
  -Ducc=disabled -Dsimulator=disabled -Dtuner=disabled
meson compile -C build

%install
meson install -C build --destdir %{buildroot}
rm -r %{buildroot}%{_datadir}/modulefiles %{buildroot}%{_libdir}/ucx/*.so

%files
%license LICENSE
%doc %{_datadir}/doc/ucg
%{_bindir}/ucg_*
%{_libexecdir}/ucg
%{_libdir}/*
%exclude %{_libdir}/libucg.so
%exclude %{_libdir}/pkgconfig
%{_mandir}/man1/ucg_*.1*

%files devel
%{_includedir}/ucg
%{_libdir}/libucg.so
%{_libdir}/pkgconfig/ucg.pc

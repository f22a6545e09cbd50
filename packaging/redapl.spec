Name:           redapl
Version:        @VERSION@
Release:        1%{?dist}
Summary:        uDAPL (DAT 2.0 and 1.2) over RDMA devices or TCP
License:        BSD-2-Clause
Source0:        redapl-%{version}.tar.gz
BuildRequires:  gcc meson pkgconfig(libibverbs) pkgconfig(librdmacm)
Provides:       dapl = 2.1.11, compat-dapl = 1:1.2.20
Obsoletes:      dapl < 2.1.11, compat-dapl < 1:1.2.20

%description
Programs built against DAT 2.0 or 1.2 run on redapl unchanged, with the
dat.conf that is already there. This package holds the libraries, both
providers, dat-info and dat-perf.

%package devel
Summary:        Development files for redapl
Requires:       %{name}%{?_isa} = %{version}-%{release}
Provides:       dapl-devel = 2.1.11, compat-dapl-devel = 1:1.2.20
Obsoletes:      dapl-devel < 2.1.11, compat-dapl-devel < 1:1.2.20

%description devel
The headers, the pkg-config files and the manual of the DAT API.

%prep
%setup -q

%build
%{?set_build_flags}
meson setup build --buildtype=plain --prefix=%{_prefix} --libdir=%{_libdir} \
  --sysconfdir=%{_sysconfdir} -Drdmacm=enabled -Dtests=disabled
meson compile -C build

%install
meson install -C build --destdir %{buildroot}

%files
%license COPYING
%doc doc/*.md doc/*.svg
%{_bindir}/*
# The unversioned names too: MPI runtimes load libdat.so and libdat2.so at run time.
%{_libdir}/lib*.so*
%{_mandir}/man[157]/*
# Claimed but never written, so that a site's file stays when the dapl package goes.
%ghost %config(noreplace,missingok) %attr(644,root,root) %{_sysconfdir}/dat.conf
%ghost %config(noreplace,missingok) %attr(644,root,root) %{_sysconfdir}/rdma/dat.conf

%files devel
%{_includedir}/dat*
%{_libdir}/pkgconfig/*
%{_mandir}/man3/*

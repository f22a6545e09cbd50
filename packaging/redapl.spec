%bcond_without check

Name:           redapl
Version:        @VERSION@
Release:        1%{?dist}
Summary:        uDAPL (DAT 2.0 and 1.2) over RDMA devices or TCP
License:        BSD-2-Clause
Source0:        redapl-%{version}.tar.gz
BuildRequires:  gcc, meson >= 0.55, pkgconfig(libibverbs) >= 1.5.22, pkgconfig(librdmacm)
%if %{with check}
BuildRequires:  iproute, meson >= 0.57, util-linux
%endif
Requires(posttrans): coreutils diffutils
Provides:       dapl = 2.1.11, compat-dapl = 1:1.2.20
Obsoletes:      dapl < 2.1.11, compat-dapl < 1:1.2.20

%description
Programs built against DAT 2.0 or 1.2 run on redapl unchanged, with the
dat.conf that is already there. This package holds the libraries, the
providers, dat-info, dat-check and dat-perf.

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
  --sysconfdir=%{_sysconfdir} -Drdmacm=enabled -Dtests=%{?with_check:enabled}%{!?with_check:disabled}
meson compile -C build

%install
DESTDIR=%{buildroot} meson install -C build

%check
%if %{with check}
meson test -C build --print-errorlogs
%endif

# After the whole transaction, when the dapl package has gone and left what it leaves. Tools look
# under both names. Neither is removed with redapl: by then rpm has installed any successor, and
# has kept its file from replacing this one.
%posttrans
%{_datadir}/redapl/place-dat-conf %{_sysconfdir}
cd %{_sysconfdir}
if cmp -s dat.conf %{_datadir}/redapl/dat.conf && [ ! -e rdma/dat.conf ] && [ ! -L rdma/dat.conf ]; then
  mkdir -p rdma && ln -s ../dat.conf rdma/dat.conf
fi

%files
%license COPYING
%doc README.md CHANGELOG.md doc
%{_bindir}/*
# The unversioned names too: MPI runtimes load libdat.so and libdat2.so at run time.
%{_libdir}/lib*.so*
%{_datadir}/redapl
%{_mandir}/man[157]/*
# Claimed but not carried, so that a site's file stays when dapl or compat-dapl goes.
%ghost %config(noreplace,missingok) %attr(644,root,root) %{_sysconfdir}/dat.conf
%ghost %config(noreplace,missingok) %attr(644,root,root) %{_sysconfdir}/rdma/dat.conf
%ghost %config(noreplace,missingok) %attr(644,root,root) %{_sysconfdir}/rdma/compat-dapl/dat.conf

%files devel
%{_includedir}/dat*
%{_libdir}/pkgconfig/*
%{_mandir}/man3/*

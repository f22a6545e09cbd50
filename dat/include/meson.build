install_subdir('dat2', install_dir: get_option('includedir'))
install_subdir('dat', install_dir: get_option('includedir'))

// orrery-linux: makes a computer of namespaces, and becomes the program that runs on it.
//
//   orrery-linux [OPTION VALUE]... -- IMAGE [ARGUMENT...]
//
// The program sees the host's files, and cannot change them. It has its own /dev, /etc, /proc and
// /tmp, and a copy of its folder in /flight.

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <map>
#include <set>
#include <vector>

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/personality.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "orrery/system/pointers_to.hpp"

namespace {

namespace fs = std::filesystem;
using orrery::pointers_to;

/// By their names:
///   --folder   What /flight is a copy of.
///   --library  To preload.
///   --show     A file or a folder of the host's that the program needs, wherever it is.
///   --device   The path of one that the runtime serves.
///   --set      NAME=VALUE, for the environment.
///   --cpu      Where it runs.
///   --paced    With any value: the run keeps to the wall clock.
///   --user, --mnt, --ipc  The namespace of an earlier boot, as a file.
using Options = std::map<std::string, std::vector<std::string>>;

const fs::path flight_folder = "/flight";
const fs::path own_folder = "/.orrery";
const fs::path host_root = "/.host";

/// The same on any host, as a program may ask how much room it has.
constexpr const char* disk_options = "size=1g,nr_inodes=100k,mode=1777";

void check(long result, const std::string& what) {
  if (result < 0) {
    throw std::system_error(errno, std::generic_category(), "cannot " + what);
  }
}

void write_file(const fs::path& file, const std::string& text) {
  const int descriptor = open(file.c_str(), O_WRONLY | O_CREAT | O_CLOEXEC, 0666);
  check(descriptor < 0 ? -1 : write(descriptor, text.data(), text.size()),
        "write " + file.string());
  close(descriptor);
}

void make_empty_file(const fs::path& file) {
  create_directories(file.parent_path());
  write_file(file, "");
}

void mount_disk(const fs::path& folder) {
  create_directories(folder);
  check(mount("tmpfs", folder.c_str(), "tmpfs", MS_NOSUID | MS_NODEV, disk_options),
        "mount " + folder.string());
}

void bind(const fs::path& from, const fs::path& to) {
  if (is_directory(from)) {
    create_directories(to);
  } else if (!exists(to)) {
    make_empty_file(to);
  }
  check(mount(from.c_str(), to.c_str(), nullptr, MS_BIND | MS_REC, nullptr), "bind " + to.string());
}

fs::path on_host(const fs::path& path) {
  return host_root / path.relative_path();
}

void show(const fs::path& path, const fs::path& as) {
  bind(on_host(path), as);
  mount_attr attributes{.attr_set = MOUNT_ATTR_RDONLY | MOUNT_ATTR_NOSUID | MOUNT_ATTR_NODEV};
  check(mount_setattr(AT_FDCWD, as.c_str(), AT_RECURSIVE, &attributes, sizeof attributes),
        "protect " + as.string());
}

std::set<fs::path> sorted_entries(const fs::path& folder) {
  return {fs::directory_iterator(folder), fs::directory_iterator()};
}

/// In the order of the names, so that each copy lists its files alike.
void copy_folder(const fs::path& from, const fs::path& to) {
  for (const auto& entry : sorted_entries(from)) {
    const auto copy = to / entry.filename();
    if (is_regular_file(entry)) {
      copy_file(entry, copy);
      permissions(copy, fs::perms::owner_read | fs::perms::owner_write, fs::perm_options::add);
    } else if (is_symlink(entry)) {
      copy_symlink(entry, copy);
    } else if (is_directory(entry)) {
      create_directory(copy);
      copy_folder(entry, copy);
    }
  }
}

void enter_new_namespaces() {
  const auto user = std::to_string(geteuid());
  const auto group = std::to_string(getegid());
  if (unshare(CLONE_NEWUSER | CLONE_NEWNS | CLONE_NEWNET | CLONE_NEWIPC) != 0) {
    throw std::runtime_error(
        "this host does not allow user namespaces (" + std::generic_category().message(errno) +
        "). Allow them with sysctl user.max_user_namespaces=10000 and "
        "kernel.unprivileged_userns_clone=1; a container or a systemd unit has to allow them too");
  }
  write_file("/proc/self/setgroups", "deny");
  write_file("/proc/self/uid_map", "0 " + user + " 1");
  write_file("/proc/self/gid_map", "0 " + group + " 1");
  check(mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr), "make the mounts private");
}

/// Afterwards the root is an empty disk but for /flight, and the host's is in `host_root`.
void change_root(const Options& options) {
  // It covers a folder for a moment, which is to be one that holds no file of the user's.
  const fs::path root = "/sys";
  mount_disk(root);
  mount_disk(root / flight_folder.relative_path());
  for (const auto& folder : options.at("--folder")) {
    copy_folder(folder, root / flight_folder.relative_path());
  }
  create_directory(root / host_root.relative_path());
  check(syscall(SYS_pivot_root, root.c_str(), (root / host_root.relative_path()).c_str()),
        "change the root");
}

void show_host() {
  const std::set<fs::path> own{"dev", "etc", "flight", "proc", "run", "sys", "tmp"};
  for (const auto& entry : sorted_entries(host_root)) {
    if (const auto name = entry.filename(); own.contains(name)) {
      create_directory("/" / name);
    } else if (is_symlink(entry)) {
      copy_symlink(entry, "/" / name);
    } else if (std::error_code unreadable; is_directory(entry, unreadable)) {
      show(name, "/" / name);
    }
  }
}

void make_devices(const Options& options) {
  for (const std::string name : {"/dev/null", "/dev/zero", "/dev/full"}) {
    bind(on_host(name), name);
  }
  for (const auto& name : options.at("--device")) {
    make_empty_file(name);
  }
  make_empty_file("/dev/console");
  make_empty_file("/dev/urandom");
  fs::create_symlink("urandom", "/dev/random");
  for (const char* name : {"/dev/tty", "/dev/stdin", "/dev/stdout", "/dev/stderr"}) {
    fs::create_symlink("console", name);
  }
  mount_disk("/dev/shm");
}

/// Looking a name up finds localhost, and asks nobody.
void make_settings() {
  write_file("/etc/nsswitch.conf", "passwd: files\ngroup: files\nhosts: files\n");
  write_file("/etc/hosts", "127.0.0.1 localhost\n");
  write_file("/etc/passwd", "root:x:0:0::/flight:/bin/false\n");
  write_file("/etc/group", "root:x:0:\n");
  for (const std::string name : {"/etc/ld.so.cache", "/etc/alternatives"}) {
    if (fs::exists(on_host(name))) {
      show(name, name);
    }
  }
}

/// The rest of /proc tells of the host's time and load.
void make_process_files(const fs::path& image) {
  bind(on_host("/proc"), own_folder / "proc");
  fs::create_directory("/proc/self");
  fs::create_symlink(image, "/proc/self/exe");
  for (const char* name : {"cmdline", "comm", "fd", "maps", "mem", "task"}) {
    create_symlink(own_folder / "proc/self" / name, fs::path("/proc/self") / name);
  }
}

void build_computer(const Options& options, const fs::path& image) {
  enter_new_namespaces();
  change_root(options);
  show_host();
  for (const char* folder : {"/tmp", "/run"}) {
    mount_disk(folder);
  }
  make_devices(options);
  make_settings();
  make_process_files(image);
  for (const auto& path : options.at("--show")) {
    if (!fs::exists(path)) {
      show(path, path);
    }
  }
  // So that a path into the folder leads to the copy.
  for (const auto& folder : options.at("--folder")) {
    bind(flight_folder, folder);
  }
  // Paths lie on the program's stack, so these have to be as long on any host.
  for (const fs::path library : options.at("--library")) {
    show(library, own_folder / library.filename());
  }
  create_directory(own_folder / "bin");
  // Each boot runs this copy, though the image may be built again meanwhile.
  copy_file(image, own_folder / "bin" / image.filename());
  check(umount2(host_root.c_str(), MNT_DETACH), "let go of the host's root");
  mount_attr read_only{.attr_set = MOUNT_ATTR_RDONLY};
  check(mount_setattr(AT_FDCWD, "/", 0, &read_only, sizeof read_only), "protect the root");
}

/// Files outlast a loss of power, and shared memory only a reset.
void return_to_computer(const Options& options) {
  // Each is entered by its type, as a service's sandbox forbids "any".
  std::vector<std::pair<int, int>> namespaces;
  for (const auto& [option, type] :
       {std::pair("--user", CLONE_NEWUSER), {"--mnt", CLONE_NEWNS}, {"--ipc", CLONE_NEWIPC}}) {
    for (const auto& file : options.at(option)) {
      namespaces.emplace_back(open(file.c_str(), O_RDONLY | O_CLOEXEC), type);
      check(namespaces.back().first, "open " + file);
    }
  }
  for (const auto& [descriptor, type] : namespaces) {
    check(setns(descriptor, type), "return to the namespaces of the last boot");
  }
  const bool has_lost_power = options.at("--ipc").empty();
  check(unshare(CLONE_NEWNET | (has_lost_power ? CLONE_NEWIPC : 0)), "make a network namespace");
  if (has_lost_power) {
    for (const auto& entry : sorted_entries("/dev/shm")) {
      remove_all(entry);
    }
  }
}

void set_limit(__rlimit_resource resource, rlim_t soft, rlim_t hard) {
  rlimit limit{};
  getrlimit(resource, &limit);
  limit = {std::min(soft, limit.rlim_max), std::min(hard, limit.rlim_max)};
  setrlimit(resource, &limit);
}

void prepare_process(const Options& options) {
  // In a batch, a thread that is woken lets its waker go to sleep first. That saves a third of the
  // switches, but other programs can then hold it up for longer.
  const sched_param ordinary{};
  sched_setscheduler(0, options.at("--paced").empty() ? SCHED_BATCH : SCHED_OTHER, &ordinary);
  set_limit(RLIMIT_RTPRIO, 0, 0);
  set_limit(RLIMIT_CORE, 0, 0);
  set_limit(RLIMIT_NOFILE, 1024, 4096);
  set_limit(RLIMIT_STACK, 8U << 20U, RLIM_INFINITY);  // It decides where libraries are mapped.
  umask(022);
  check(personality(ADDR_NO_RANDOMIZE), "turn address randomisation off");
  // Its threads take turns, which is many times quicker on one CPU.
  const auto& asked = options.at("--cpu");
  cpu_set_t cpus;
  CPU_ZERO(&cpus);
  CPU_SET(asked.empty() ? sched_getcpu() : std::stoi(asked.front()), &cpus);
  check(sched_setaffinity(0, sizeof cpus, &cpus), "run on the CPU of bench.emulator.cpu");
}

void launch(Options options, std::vector<std::string> command) {
  const fs::path image = command.at(0);
  prepare_process(options);
  if (options.at("--user").empty()) {
    build_computer(options, image);
  } else {
    return_to_computer(options);
  }
  current_path(flight_folder);
  auto& preload = options.at("--set").emplace_back("LD_PRELOAD=");
  for (const fs::path library : options.at("--library")) {
    preload += (own_folder / library.filename()).string() + ' ';
  }
  command.front() = "./" + image.filename().string();
  check(execve((own_folder / "bin" / image.filename()).c_str(), pointers_to(command).data(),
               pointers_to(options.at("--set")).data()),
        "run " + image.string());
}

}  // namespace

int main(int count, char** words) {
  try {
    Options options;
    for (const char* name : {"--folder", "--library", "--show", "--device", "--set", "--cpu",
                             "--paced", "--user", "--mnt", "--ipc"}) {
      options[name];
    }
    int next = 1;
    for (; next + 1 < count && options.contains(words[next]); next += 2) {
      options[words[next]].emplace_back(words[next + 1]);
    }
    if (next + 1 >= count || std::string_view(words[next]) != "--") {
      throw std::runtime_error("only Orrery can start this");
    }
    launch(std::move(options), {words + next + 1, words + count});
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
  }
  return 1;
}

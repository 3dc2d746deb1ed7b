#pragma once

// What liborrery_java.so offers to the simulator. It is a library of its own so that nothing else
// needs a JDK to be built, and it is never unloaded, since a JVM cannot be.
namespace orrery::java {

/// The objects that one instance keeps alive.
struct Instance;

struct Bridge {
  /// Starts the process's one JVM, unless it runs. Gives null, or why there is none.
  /// `on_exit` is called on any thread if Java code ends the JVM, and does not return.
  const char* (*start)(const char* class_path, void (*on_exit)(int status));

  /// Does what SMIModelInit would. A failure goes to SMIFail. The class is that of `fellow`, an
  /// earlier instance, unless that is null.
  Instance* (*init)(const char* instance, const char* jar, const char* class_name,
                    const Instance* fellow);

  void (*release)(Instance* instance);
};

inline constexpr const char* bridge_symbol = "orrery_java_bridge";

}  // namespace orrery::java

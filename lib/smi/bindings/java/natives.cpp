// The native methods of orrery.smi.Native, and the calls back into a model's objects.

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <mutex>
#include <utility>
#include <vector>

#include <orrery/smi.h>
#include <orrery/smi_1553.h>

#include "jvm.hpp"
#include "orrery/smi/java_bridge.hpp"

namespace orrery::java {

struct Instance {
  std::vector<jobject> references;
  jobject model = nullptr;
};

namespace {

/// Found once, when the JVM has started.
struct Known {
  jclass native;
  jclass loader;
  jmethodID report;
  jmethodID load;
  jmethodID step;
  jmethodID run;
  jmethodID poll;
  jmethodID read;
  jmethodID write;
  jmethodID receive;
  jmethodID drive;
} known;

thread_local Instance* loading_instance = nullptr;

/// Makes an object last as long as the instance. Out of its loading, the SMI function that is given
/// the object refuses the call.
jobject keep(JNIEnv* env, jobject object) {
  return loading_instance != nullptr
             ? loading_instance->references.emplace_back(env->NewGlobalRef(object))
             : object;
}

/// A copy of a byte[].
class Bytes {
 public:
  Bytes(JNIEnv* env, jbyteArray array) : bytes_(env->GetArrayLength(array), '\0') {
    env->GetByteArrayRegion(array, 0, size(), data());
  }

  [[nodiscard]] const char* text() const { return bytes_.c_str(); }
  [[nodiscard]] jbyte* data() { return reinterpret_cast<jbyte*>(bytes_.data()); }
  [[nodiscard]] jsize size() const { return static_cast<jsize>(bytes_.size()); }

 private:
  std::string bytes_;
};

/// With null `bytes`, the array holds zeros.
jbyteArray to_java(JNIEnv* env, const void* bytes, std::size_t size) {
  auto* array = env->NewByteArray(static_cast<jsize>(size));
  if (array != nullptr && bytes != nullptr) {
    env->SetByteArrayRegion(array, 0, static_cast<jsize>(size), static_cast<const jbyte*>(bytes));
  }
  return array;
}

jbyteArray to_java(JNIEnv* env, const char* text) {
  return to_java(env, text, std::strlen(text));
}

/// Turns an exception that a call into Java has left into the failure of the run.
void settle(JNIEnv* env) {
  if (env->ExceptionCheck() == JNI_FALSE) {
    return;
  }
  auto* thrown = env->ExceptionOccurred();
  env->ExceptionClear();
  env->CallStaticVoidMethod(known.native, known.report, thrown);
  env->ExceptionClear();
  env->DeleteLocalRef(thrown);
  SMIFail("a Java exception that cannot be described; the heap may be full");  // If that did not.
}

void run_step(void* step, SMITime time, SMITime dt) {
  auto* env = environment();
  const std::array<jvalue, 2> arguments{{{.j = time}, {.j = dt}}};
  env->CallVoidMethodA(static_cast<jobject>(step), known.step, arguments.data());
  settle(env);
}

void on_service(void* action) {
  auto* env = environment();
  env->CallVoidMethodA(static_cast<jobject>(action), known.run, nullptr);
  settle(env);
}

int on_poll(void* poll) {
  auto* env = environment();
  const auto is_there = env->CallBooleanMethod(static_cast<jobject>(poll), known.poll);
  settle(env);
  return is_there;
}

std::uint32_t on_read(void* registers, std::uint32_t offset) {
  auto* env = environment();
  const auto value = env->CallIntMethod(static_cast<jobject>(registers), known.read, offset);
  settle(env);
  return value;
}

void on_write(void* registers, std::uint32_t offset, std::uint32_t value) {
  auto* env = environment();
  env->CallVoidMethod(static_cast<jobject>(registers), known.write, offset, value);
  settle(env);
}

void on_receive(void* receiver, std::uint32_t address, const void* bytes, std::size_t size) {
  auto* env = environment();
  if (auto* array = to_java(env, bytes, size)) {
    env->CallVoidMethod(static_cast<jobject>(receiver), known.receive, address, array);
    env->DeleteLocalRef(array);
  }
  settle(env);
}

/// As Device.Call has them.
enum class DriverCall : jint { open, arm, read, write, make_safe, close };

/// A write has the bytes `given`, and a read has room for those `taken`.
jint drive(void* device, DriverCall call, std::uint32_t address = 0, std::size_t size = 0,
           const void* given = nullptr, void* taken = nullptr) {
  auto* env = environment();
  auto* array = env != nullptr ? to_java(env, given, size) : nullptr;
  jint result = -1;
  if (array != nullptr) {
    result = env->CallIntMethod(static_cast<jobject>(device), known.drive, call, address, array);
    if (taken != nullptr && env->ExceptionCheck() == JNI_FALSE) {
      env->GetByteArrayRegion(array, 0, static_cast<jsize>(size), static_cast<jbyte*>(taken));
    }
    env->DeleteLocalRef(array);
  }
  if (env != nullptr) {
    settle(env);
  }
  errno = EIO;  // Java has none to give.
  return result;
}

/// An SMI function that takes only numbers.
template <auto Function>
struct Plain;

template <class Returned, class... Arguments, Returned (*Function)(Arguments...)>
struct Plain<Function> {
  static Returned call(JNIEnv* /*env*/, jclass /*native*/, Arguments... arguments) {
    return Function(arguments...);
  }
};

/// One that takes only a text.
template <auto Function>
auto with_text(JNIEnv* env, jclass /*native*/, jbyteArray text) {
  return Function(Bytes(env, text).text());
}

template <class T, auto Get, auto Set, class Array>
jint get_start(JNIEnv* env, jclass /*native*/, jbyteArray name, Array array) {
  T value{};
  const int status = Get(Bytes(env, name).text(), &value);
  (env->*Set)(array, 0, 1, &value);
  return status;
}

jint get_start_text(JNIEnv* env, jclass /*native*/, jbyteArray name, jobjectArray array) {
  const char* value = nullptr;
  const int status = SMIGetStartText(Bytes(env, name).text(), &value);
  if (auto* text = status > 0 ? to_java(env, value) : nullptr) {
    env->SetObjectArrayElement(array, 0, text);
  }
  return status;
}

jint on_step(JNIEnv* env, jclass /*native*/, jobject step) {
  return SMIOnStep(run_step, keep(env, step));
}

jlong publish_service(JNIEnv* env, jclass /*native*/, jbyteArray name, jobject action) {
  return SMIPublishService(Bytes(env, name).text(), on_service, keep(env, action));
}

jlong publish_data(JNIEnv* env, jclass /*native*/, jbyteArray name, jint type, jobject memory,
                   jint count, jint access) {
  return SMIPublishData(Bytes(env, name).text(), static_cast<SMIType>(type),
                        env->GetDirectBufferAddress(keep(env, memory)), count,
                        static_cast<SMIAccess>(access));
}

jint set_unit(JNIEnv* env, jclass /*native*/, jlong data, jbyteArray unit) {
  return SMISetUnit(data, Bytes(env, unit).text());
}

jint on_teardown(JNIEnv* env, jclass /*native*/, jobject action) {
  return SMIOnTeardown(on_service, keep(env, action));
}

jint serve_registers(JNIEnv* env, jclass /*native*/, jint address, jint size, jobject registers) {
  return SMIServeRegisters(address, size, on_read, on_write, keep(env, registers));
}

jbyteArray last_error(JNIEnv* env, jclass /*native*/) {
  std::array<char, 256> sentence{};
  SMIGetLastError(sentence.data(), sentence.size());
  return to_java(env, sentence.data());
}

jint hal_wait(JNIEnv* env, jclass /*native*/, jbyteArray what, jobject poll, jlong timeout) {
  return SMIHalWait(Bytes(env, what).text(), on_poll, poll, timeout);
}

jlong attach(JNIEnv* env, jclass /*native*/, jbyteArray bus, jobject receiver) {
  return receiver != nullptr ? SMIBusAttach(Bytes(env, bus).text(), on_receive, keep(env, receiver))
                             : SMIBusAttach(Bytes(env, bus).text(), nullptr, nullptr);
}

/// An SMI function that is given bytes for an address.
template <auto Function>
auto with_bytes(JNIEnv* env, jclass /*native*/, jlong id, jint address, jbyteArray array) {
  Bytes bytes(env, array);
  return Function(id, address, bytes.data(), bytes.size());
}

jlong declare_device(JNIEnv* env, jclass /*native*/, jbyteArray name, jobject device,
                     jboolean has_outputs) {
  SMIDriver driver{
      .open = [](void* own) { return drive(own, DriverCall::open); },
      .read = [](void* own, std::uint32_t address, void* bytes, std::size_t size) -> std::int64_t {
        return drive(own, DriverCall::read, address, size, nullptr, bytes);
      },
      .close = [](void* own) { drive(own, DriverCall::close); }};
  if (has_outputs != JNI_FALSE) {
    driver.arm = [](void* own) { return drive(own, DriverCall::arm); };
    driver.write = [](void* own, std::uint32_t address, const void* bytes,
                      std::size_t size) -> std::int64_t {
      return drive(own, DriverCall::write, address, size, bytes);
    };
    driver.make_safe = [](void* own) { drive(own, DriverCall::make_safe); };
  }
  return SMIDeclareDevice(Bytes(env, name).text(), &driver, keep(env, device));
}

jlong device_read(JNIEnv* env, jclass /*native*/, jlong device, jint address, jbyteArray array) {
  Bytes bytes(env, array);
  const auto moved = SMIDeviceRead(device, address, bytes.data(), bytes.size());
  env->SetByteArrayRegion(array, 0, bytes.size(), bytes.data());
  return moved;
}

jint read_memory(JNIEnv* env, jclass /*native*/, jint address, jbyteArray array) {
  Bytes bytes(env, array);
  const int status = SMIReadMemory(address, bytes.data(), bytes.size());
  env->SetByteArrayRegion(array, 0, bytes.size(), bytes.data());
  return status;
}

jint write_memory(JNIEnv* env, jclass /*native*/, jint address, jbyteArray array) {
  Bytes bytes(env, array);
  return SMIWriteMemory(address, bytes.data(), bytes.size());
}

/// Returns how many there are. Bus1553 has seen to it that they fit.
std::size_t copy_words(JNIEnv* env, jintArray array, std::uint16_t* words) {
  std::array<jint, 32> wide{};
  const auto count = env->GetArrayLength(array);
  env->GetIntArrayRegion(array, 0, count, wide.data());
  std::ranges::transform(wide, words, [](jint word) { return static_cast<std::uint16_t>(word); });
  return count;
}

jint bus_get_message(JNIEnv* env, jclass /*native*/, jlong bus, jlongArray array) {
  SMI1553Message got{};
  const int status = SMI1553GetMessage(bus, &got);
  std::array<jlong, 55> fields{
      got.time,      got.end,       got.response_time[0], got.response_time[1], got.transfer,
      got.status[0], got.status[1], got.command,          got.transmit_command, got.errors,
      got.line,      got.attempt,   got.is_last_attempt,  got.has_succeeded,    got.count};
  std::ranges::copy(got.data, fields.end() - std::size(got.data));
  env->SetLongArrayRegion(array, 0, fields.size(), fields.data());
  return status;
}

jlong bus_send(JNIEnv* env, jclass /*native*/, jlong bus, jint flags, jint command,
               jint transmit_command, jintArray data) {
  SMI1553Transfer transfer{static_cast<std::uint32_t>(flags), static_cast<std::uint16_t>(command),
                           static_cast<std::uint16_t>(transmit_command)};
  copy_words(env, data, transfer.data);
  return SMI1553Send(bus, &transfer);
}

jint bus_load(JNIEnv* env, jclass /*native*/, jlong bus, jint address, jint subaddress,
              jintArray array) {
  std::array<std::uint16_t, 32> words{};
  const auto count = copy_words(env, array, words.data());
  return SMI1553Load(bus, address, subaddress, words.data(), count);
}

template <class Function>
JNINativeMethod method(const char* name, const char* signature, Function* function) {
  return {const_cast<char*>(name), const_cast<char*>(signature), reinterpret_cast<void*>(function)};
}

bool register_natives(JNIEnv* env) {
  const std::array methods{
      method("onStep", "(Lorrery/smi/Smi$Step;)I", on_step),
      method("declareReentrant", "()I", Plain<SMIDeclareReentrant>::call),
      method("publishService", "([BLorrery/smi/Smi$Action;)J", publish_service),
      method("publishData", "([BILjava/nio/ByteBuffer;II)J", publish_data),
      method("setUnit", "(J[B)I", set_unit),
      method("getStartReal", "([B[D)I",
             get_start<jdouble, SMIGetStartReal, &JNIEnv::SetDoubleArrayRegion, jdoubleArray>),
      method("getStartInteger", "([B[J)I",
             get_start<jlong, SMIGetStartInteger, &JNIEnv::SetLongArrayRegion, jlongArray>),
      method("getStartBool", "([B[I)I",
             get_start<jint, SMIGetStartBool, &JNIEnv::SetIntArrayRegion, jintArray>),
      method("getStartTime", "([B[J)I",
             get_start<jlong, SMIGetStartTime, &JNIEnv::SetLongArrayRegion, jlongArray>),
      method("getStartText", "([B[[B)I", get_start_text),
      method("findService", "([B)J", with_text<SMIFindService>),
      method("onTeardown", "(Lorrery/smi/Smi$Action;)I", on_teardown),
      method("serveRegisters", "(IILorrery/smi/Smi$Registers;)I", serve_registers),
      method("scheduleRepeats", "(JJJI)J", Plain<SMIScheduleRepeats>::call),
      method("scheduleImmediate", "(J)J", Plain<SMIScheduleImmediate>::call),
      method("setEventCycle", "(JJ)I", Plain<SMISetEventCycle>::call),
      method("setEventRepeats", "(JI)I", Plain<SMISetEventRepeats>::call),
      method("setEventTime", "(JJ)I", Plain<SMISetEventTime>::call),
      method("deleteEvent", "(J)I", Plain<SMIExtDeleteEvent>::call),
      method("getSimulationTime", "()J", Plain<SMIGetSimulationTime>::call),
      method("getEpochTime", "()J", Plain<SMIGetEpochTime>::call),
      method("getMissionTime", "()J", Plain<SMIGetMissionTime>::call),
      method("getZuluTime", "()J", Plain<SMIGetZuluTime>::call),
      method("getSeed", "()J", Plain<SMIGetSeed>::call),
      method("callService", "(J)I", Plain<SMICallService>::call),
      method("declareStatePublished", "()I", Plain<SMIDeclareStatePublished>::call),
      method("finish", "()I", Plain<SMIFinish>::call),
      method("fail", "([B)V", with_text<SMIFail>),
      method("lastError", "()[B", last_error),
      method("log", "([B)V", with_text<SMILog>),
      method("halWait", "([BLjava/util/function/BooleanSupplier;J)I", hal_wait),
      method("attach", "([BLorrery/smi/Bus$Receiver;)J", attach),
      method("send", "(JI[B)I", with_bytes<SMIBusSend>),
      method("declareDevice", "([BLorrery/smi/Device;Z)J", declare_device),
      method("deviceRead", "(JI[B)J", device_read),
      method("deviceWrite", "(JI[B)J", with_bytes<SMIDeviceWrite>),
      method("useEmulator", "([B)I", with_text<SMIUseEmulator>),
      method("raiseInterrupt", "(I)I", Plain<SMIRaiseInterrupt>::call),
      method("readMemory", "(I[B)I", read_memory),
      method("writeMemory", "(I[B)I", write_memory),
      method("busOpen", "([B)J", with_text<SMI1553Open>),
      method("busListen", "(JIJ)I", Plain<SMI1553Listen>::call),
      method("busGetMessage", "(J[J)I", bus_get_message),
      method("busSend", "(JIII[I)J", bus_send),
      method("busLoad", "(JII[I)I", bus_load),
      method("busSetStatus", "(JICC)I", Plain<SMI1553SetStatus>::call)};
  return env->RegisterNatives(known.native, methods.data(), methods.size()) == JNI_OK;
}

/// False if the jar is missing, or of another release. No call may follow one that has failed.
bool find_known(JNIEnv* env) {
  const auto find = [&](const char* name, jclass& type) {
    auto* local = env->FindClass(name);
    type = local != nullptr ? static_cast<jclass>(env->NewGlobalRef(local)) : nullptr;
    return type != nullptr;
  };
  const auto member = [&](const char* of, const char* name, const char* signature, jmethodID& id) {
    jclass type = nullptr;
    id = find(of, type) ? env->GetMethodID(type, name, signature) : nullptr;
    return id != nullptr;
  };
  const auto function = [&](jclass type, const char* name, const char* signature, jmethodID& id) {
    id = env->GetStaticMethodID(type, name, signature);
    return id != nullptr;
  };
  return find("orrery/smi/Native", known.native) && find("orrery/smi/ModelLoader", known.loader) &&
         function(known.native, "report", "(Ljava/lang/Throwable;)V", known.report) &&
         function(known.loader, "load", "([B[B[BLjava/lang/Object;)Ljava/lang/Object;",
                  known.load) &&
         member("orrery/smi/Smi$Step", "run", "(JJ)V", known.step) &&
         member("orrery/smi/Smi$Action", "run", "()V", known.run) &&
         member("orrery/smi/Smi$Registers", "read", "(I)I", known.read) &&
         member("orrery/smi/Smi$Registers", "write", "(II)V", known.write) &&
         member("orrery/smi/Bus$Receiver", "receive", "(I[B)V", known.receive) &&
         member("orrery/smi/Device", "drive", "(II[B)I", known.drive) &&
         member("java/util/function/BooleanSupplier", "getAsBoolean", "()Z", known.poll) &&
         register_natives(env);
}

const char* start(const char* class_path, void (*on_exit)(int)) {
  static std::mutex mutex;  // Two runs may load at once.
  thread_local std::string failure;
  const std::lock_guard lock(mutex);
  failure = create_jvm(class_path, on_exit);
  if (!failure.empty()) {
    return failure.c_str();
  }
  auto* env = environment();
  if (env == nullptr) {
    return "the JVM cannot take another thread; its heap may be full";
  }
  static const bool is_bound = find_known(env);
  env->ExceptionClear();
  return is_bound ? nullptr : "orrery-smi.jar is missing or of another release; install again";
}

Instance* init(const char* id, const char* jar, const char* class_name, const Instance* fellow) {
  auto* env = environment();
  loading_instance = new Instance;
  if (env->PushLocalFrame(4) == JNI_OK) {
    std::array<jvalue, 4> arguments{};
    arguments[3].l = fellow != nullptr ? fellow->model : nullptr;
    for (auto* argument = arguments.data(); const char* text : {id, jar, class_name}) {
      (argument++)->l = env->ExceptionCheck() == JNI_FALSE ? to_java(env, text) : nullptr;
    }
    if (arguments[2].l != nullptr) {
      auto* model = env->CallStaticObjectMethodA(known.loader, known.load, arguments.data());
      if (env->ExceptionCheck() == JNI_FALSE) {
        loading_instance->model = keep(env, model);
      }
    }
    env->PopLocalFrame(nullptr);
  }
  settle(env);
  return std::exchange(loading_instance, nullptr);
}

void release(Instance* instance) {
  for (auto* reference : instance->references) {
    environment()->DeleteGlobalRef(reference);
  }
  delete instance;
}

}  // namespace
}  // namespace orrery::java

extern "C" [[gnu::visibility("default")]] const orrery::java::Bridge orrery_java_bridge{
    orrery::java::start, orrery::java::init, orrery::java::release};

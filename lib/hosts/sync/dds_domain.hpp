#pragma once

#include <array>
#include <memory>
#include <string>
#include <utility>

#include <dds/dds.h>

#include "orrery/sync/dds_config.hpp"

namespace orrery::dds {

/// Owns a Cyclone entity and its children, or holds the error code of a failure to make one.
class Entity {
 public:
  Entity() = default;
  explicit Entity(dds_entity_t handle) : handle_(handle) {}
  Entity(Entity&& other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
  Entity& operator=(Entity&& other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }

  /// Waits for a listener that is running, and up to a second for what was written to arrive.
  ~Entity();

  [[nodiscard]] dds_entity_t get() const { return handle_; }
  [[nodiscard]] Result<> check() const;

 private:
  dds_entity_t handle_ = 0;
};

template <class Sample>
struct Topic {
  std::string name;
  const dds_topic_descriptor_t* type;
};

template <class Sample>
class Writer : public Entity {
 public:
  using Entity::Entity;

  /// False if the sample could not be queued within the two seconds of a lease.
  [[nodiscard]] bool write(const Sample& sample) const noexcept {
    return dds_write(get(), &sample) == DDS_RETCODE_OK;
  }
};

/// What a reader calls, on Cyclone's threads, one call at a time. It outlives the reader.
template <class Sample>
class Listener {
 public:
  virtual ~Listener() = default;

  virtual void on_sample(const Sample& sample) = 0;

  /// The writer of this instance has ended, or its lease has. Only the keys are set.
  virtual void on_loss(const Sample& keys) = 0;
};

/// One side's own instance of Cyclone, with its own threads, sockets and configuration. It outlives
/// its readers and writers.
class Domain {
 public:
  static Result<std::shared_ptr<Domain>> enter(const DdsSettings& settings, const Session& session,
                                               Role role);

  Domain(Entity domain, Entity participant, std::string partition);

  template <class Sample>
  [[nodiscard]] Writer<Sample> writer(const Topic<Sample>& topic) const {
    return Writer<Sample>(create_writer(topic.name, topic.type));
  }

  template <class Sample>
  [[nodiscard]] Entity reader(const Topic<Sample>& topic, Listener<Sample>& listener) const {
    return Entity(create_reader(topic.name, topic.type, take_all<Sample>, &listener));
  }

 private:
  template <class Sample>
  static void take_all(dds_entity_t reader, void* context) {
    auto& listener = *static_cast<Listener<Sample>*>(context);
    constexpr int batch = 8;
    for (int count = batch; count == batch;) {
      std::array<void*, batch> samples{};
      std::array<dds_sample_info_t, batch> infos;
      count = dds_take(reader, samples.data(), infos.data(), batch, batch);
      for (int index = 0; index < count; ++index) {
        const auto& sample = *static_cast<const Sample*>(samples[index]);
        const auto& info = infos[index];
        if (info.valid_data) {
          listener.on_sample(sample);
        }
        // Rank 0 is the instance's last sample, so last words come ahead of the loss.
        if (info.instance_state != DDS_IST_ALIVE && info.sample_rank == 0) {
          listener.on_loss(sample);
        }
      }
      if (count > 0) {
        dds_return_loan(reader, samples.data(), count);
      }
    }
  }

  [[nodiscard]] dds_entity_t create_writer(const std::string& topic,
                                           const dds_topic_descriptor_t* type) const;
  [[nodiscard]] dds_entity_t create_reader(const std::string& topic,
                                           const dds_topic_descriptor_t* type,
                                           dds_on_data_available_fn on_data, void* context) const;

  Entity domain_;
  Entity participant_;
  std::string partition_;
};

}  // namespace orrery::dds

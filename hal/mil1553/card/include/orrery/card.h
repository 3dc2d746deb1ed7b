/* The plug-in interface for MIL-STD-1553 cards.
 *
 * A plug-in is a shared library that exports OrreryCardEntry and links nothing of Orrery's:
 *
 *     cc -shared -fPIC -o libmine.so mine.c
 *
 * Times are nanoseconds of simulation time. A function that can fail returns NULL for success, or a
 * sentence that says what is wrong and lasts as long as the library: a string literal will do.
 *
 * Orrery calls a card from one thread at a time, but for `disable`. Only `open`, `enable` and
 * `close` may allocate or block. Addresses, subaddresses and sizes have been checked.
 *
 * Within a version, the structures stay as they are, and functions are only added to the end of
 * OrreryCardPlugin, where they are optional.
 */
#ifndef ORRERY_CARD_H
#define ORRERY_CARD_H

/* NOLINTBEGIN(modernize-*,readability-identifier-naming,*-avoid-c-arrays,*-macro-usage): this is C.
 */
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define ORRERY_CARD_VERSION 1

enum { ORRERY_CARD_LINE_A, ORRERY_CARD_LINE_B };

/* What a monitor found wrong with a message, as in IRIG 106 Chapter 10. */
enum {
  ORRERY_CARD_ERROR = 1 << 12, /* Set beside each of the others. */
  ORRERY_CARD_FORMAT_ERROR = 1 << 10,
  ORRERY_CARD_TIMEOUT = 1 << 9,
  ORRERY_CARD_WORD_COUNT_ERROR = 1 << 5,
  ORRERY_CARD_SYNC_ERROR = 1 << 4,
  ORRERY_CARD_INVALID_WORD = 1 << 3
};

/* Capabilities. */
enum { ORRERY_CARD_HAS_INTERNAL_LOOP = 1 };

typedef struct {
  const char* key;
  const char* value;
} OrreryCardOption;

/* Whom the card plays. It and its options last only until `open` returns. */
typedef struct {
  int64_t response; /* Each of the three runs from mid-parity to mid-sync. */
  int64_t timeout;
  int64_t gap;
  const OrreryCardOption* options; /* Refuse a key that you do not know. */
  uint32_t option_count;
  uint32_t queue_size;   /* How many transfers should be able to wait. */
  uint32_t terminals;    /* One bit for each address. */
  uint32_t receives[31]; /* By address: one bit for each legal subaddress. */
  uint32_t transmits[31];
  uint8_t is_controller;
  uint8_t uses_internal_loop; /* The card talks to itself, and must not drive the wire. */
} OrreryCardSetup;

typedef struct {
  int64_t offset; /* It begins no earlier than this after the call of `send`. */
  uint32_t tag;   /* Comes back in its messages. */
  uint16_t command;
  uint16_t transmit_command; /* If is_rt_to_rt; `command` is then the one to receive. */
  uint16_t data[32];
  uint8_t is_rt_to_rt;
  uint8_t line;
  uint8_t retries; /* Each is on the other line than the attempt before. */
} OrreryCardTransfer;

/* What is wrong with one terminal on one line. All zeros is nothing. */
typedef struct {
  int64_t response;   /* Zero for the usual response time. */
  int8_t extra_words; /* In its data, whether it sends or receives them. */
  uint8_t is_silent;  /* It neither answers nor takes data. */
  uint8_t is_busy;
  uint8_t has_bad_parity; /* In what it sends. */
  uint8_t is_garbled;     /* The line corrupts every word to it and from it. */
} OrreryCardFault;

/* One message, as a monitor saw it. Each attempt of a transfer is a message of its own. */
typedef struct {
  int64_t time;              /* When its first word began. Never before the last message's. */
  int64_t end;               /* When its last word ended, or the controller gave up waiting. */
  int64_t response_times[2]; /* Of each status word. Zero if it did not come. */
  uint32_t taken_by;         /* The card's own terminals that carried the command out. */
  uint32_t tag;              /* The transfer's. Zero if another controller sent it. */
  uint16_t errors;
  uint16_t words[40]; /* In the order in which they were on the bus. */
  uint8_t size;
  uint8_t line;
  uint8_t is_rt_to_rt;
  uint8_t attempt; /* Above zero, it is a retry. */
  uint8_t will_be_retried;
} OrreryCardMessage;

typedef struct {
  uint32_t version; /* These six are ORRERY_CARD_LAYOUT. */
  uint32_t size;
  uint32_t setup_size;
  uint32_t transfer_size;
  uint32_t fault_size;
  uint32_t message_size;
  uint32_t capabilities;

  /* Claims a card, which monitors the bus from here on and transmits nothing. What it leaves in
   * `*card` is given to the functions below. If it fails, `close` is not called. */
  const char* (*open)(const OrreryCardSetup* setup, void** card);

  /* The terminals answer, and the controller may send. */
  const char* (*enable)(void* card);

  /* Silences the card, and drops what it has still to send. It may be called from any thread or a
   * signal handler, and while another function runs. */
  void (*disable)(void* card);

  void (*close)(void* card);

  /* Says what the simulation time is. It never goes back. */
  void (*advance)(void* card, int64_t now);

  /* Fills in the oldest message that has ended, or leaves the zeros that it is given. An error
   * means that the card is lost, or has had to drop messages. */
  const char* (*collect)(void* card, OrreryCardMessage* message);

  /* Each of the rest may be NULL; Orrery then refuses what would need it. */

  /* Sends a frame, after those that it is still sending: all of it, or with an error none. */
  const char* (*send)(void* card, const OrreryCardTransfer* frame, uint32_t count);

  /* What a terminal transmits from now on, with zeros after it. A message never mixes two loads. */
  const char* (*load)(void* card, uint32_t address, uint32_t subaddress, const uint16_t* words,
                      uint32_t count);

  /* The flags that a terminal's subsystem sets in its status, and its vector word. */
  const char* (*set_status)(void* card, uint32_t address, uint16_t flags, uint16_t vector);

  /* `faults` has one for each line. Refuse what the card cannot make; never ignore it. */
  const char* (*set_faults)(void* card, uint32_t address, const OrreryCardFault* faults);

  /* Puts recorded words on the bus as they are, at their time or as soon after as it is free. */
  const char* (*play)(void* card, const OrreryCardMessage* message);
} OrreryCardPlugin;

/* The start of an initialiser of OrreryCardPlugin. */
#define ORRERY_CARD_LAYOUT                                                            \
  .version = ORRERY_CARD_VERSION, .size = sizeof(OrreryCardPlugin),                   \
  .setup_size = sizeof(OrreryCardSetup), .transfer_size = sizeof(OrreryCardTransfer), \
  .fault_size = sizeof(OrreryCardFault), .message_size = sizeof(OrreryCardMessage)

/* The plug-in exports this. `version` is the one that Orrery speaks. Return the table of that
 * version, or else of any that you have, so that the refusal can name both. */
__attribute__((visibility("default"))) const OrreryCardPlugin* OrreryCardEntry(uint32_t version);

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*,readability-identifier-naming,*-avoid-c-arrays,*-macro-usage) */

#endif

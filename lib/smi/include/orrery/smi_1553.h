/* MIL-STD-1553 for SMI models: be the bus controller or a terminal, and see whole messages.
 *
 * The rules of <orrery/smi.h> hold here too. The model has to run in the master's process, not in
 * a worker. Where the bench has a real unit in its place, its calls succeed and do nothing.
 */
#ifndef ORRERY_SMI_1553_H
#define ORRERY_SMI_1553_H

#include <orrery/smi.h>

/* NOLINTBEGIN(modernize-*): this header is C. */
#ifdef __cplusplus
extern "C" {
#endif

/* A command word. `count` is 1 to 32 words, or the mode code if the subaddress is 0 or 31. */
#define SMI_1553_COMMAND(address, transmit, subaddress, count) \
  ((uint16_t)((address) << 11 | ((transmit) ? 1 : 0) << 10 | (subaddress) << 5 | ((count)&31)))

enum {
  SMI_1553_RECEIVE = 0,
  SMI_1553_TRANSMIT = 1,
  SMI_1553_BROADCAST = 31,
  SMI_1553_EVERY_MESSAGE = -1 /* For SMI1553Listen. */
};

/* The flags of a transfer. */
enum {
  SMI_1553_LINE_B = 1,   /* Begin on line B. */
  SMI_1553_RT_TO_RT = 2, /* `command` is to the receiver, and `transmit_command` to the sender. */
  SMI_1553_NO_RETRY = 4, /* Otherwise it is retried as the bus's `retries` says. */
  SMI_1553_MAPPED = 8    /* The data are the mapped values that the controller has been handed. */
};

/* The errors of a message, as in the block status word of IRIG 106 Chapter 10. */
enum {
  SMI_1553_INVALID_WORD = 1 << 3,
  SMI_1553_SYNC_ERROR = 1 << 4,
  SMI_1553_WORD_COUNT_ERROR = 1 << 5,
  SMI_1553_TIMEOUT = 1 << 9,
  SMI_1553_FORMAT_ERROR = 1 << 10,
  SMI_1553_MESSAGE_ERROR = 1 << 12 /* Set beside each of the others. */
};

typedef struct {
  uint32_t flags;
  uint16_t command;
  uint16_t transmit_command;
  uint16_t data[32];
} SMI1553Transfer;

/* One attempt of a transfer. */
typedef struct {
  SMITime time;             /* When its first word began. */
  SMITime end;              /* When its last word ended, or the controller gave up waiting. */
  SMITime response_time[2]; /* Of each status word. 0 if it did not come. */
  SMIId transfer;           /* What SMI1553Send returned. 0 if the controller is real. */
  int32_t status[2];        /* The second is the receiver's in RT-to-RT. -1 if it did not come. */
  uint16_t command;
  uint16_t transmit_command; /* 0 unless it is RT-to-RT. */
  uint16_t errors;
  uint8_t line;            /* 0 for A, 1 for B. */
  uint8_t attempt;         /* Above 0, it is a retry. */
  uint8_t is_last_attempt; /* No retry follows. */
  uint8_t has_succeeded;   /* No error, and no status that says busy or message error. */
  uint16_t count;          /* Of `data`. A faulty message may have more than 32. */
  uint16_t data[40];
} SMI1553Message;

#pragma GCC visibility push(default)

/* In SMIModelInit: finds a bus of the scenario by its id. */
SMIId SMI1553Open(const char* bus);

/* In SMIModelInit: has one of the model's services called at the end of each message that the
 * terminal at `address` carries out, or with SMI_1553_EVERY_MESSAGE at the end of every message. */
int SMI1553Listen(SMIId bus, int address, SMIId service);

/* In such a service: copies the message. */
int SMI1553GetMessage(SMIId bus, SMI1553Message* message);

/* In a service: has the controller send a transfer, now or after those that it is still sending.
 * Returns an id that its messages will have, or 0 if the controller is real. It never waits. */
SMIId SMI1553Send(SMIId bus, const SMI1553Transfer* transfer);

/* Sets what a terminal answers a transmit command with. Further words are zero. */
int SMI1553Load(SMIId bus, int address, int subaddress, const uint16_t* words, size_t count);

/* Sets the flags in a terminal's status word, and its vector word. */
int SMI1553SetStatus(SMIId bus, int address, uint16_t flags, uint16_t vector);

#pragma GCC visibility pop

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif

/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Makes a /dev/ppsN of one line of the rig's chip. The kernel's pps-gpio would do that on a board
 * whose firmware describes the line; QEMU's PC has no such firmware. It is never unloaded. */

#include <linux/gpio/consumer.h>
#include <linux/gpio/machine.h>
#include <linux/interrupt.h>
#include <linux/module.h>
#include <linux/pps_kernel.h>

static struct gpiod_lookup_table wiring = {
    .table = {GPIO_LOOKUP_IDX("PPS_KERNEL", U16_MAX, "pulse", 0, GPIO_ACTIVE_HIGH), {}},
};

static struct pps_source_info description = {
    .name = "pps_line",
    .mode = PPS_CAPTUREASSERT | PPS_OFFSETASSERT | PPS_CANWAIT | PPS_TSFMT_TSPEC,
    .owner = THIS_MODULE,
};

static struct pps_event_time stamp;

static irqreturn_t take_stamp(int irq, void* source) {
  pps_get_ts(&stamp);
  return IRQ_WAKE_THREAD;
}

/* In a thread, because on PREEMPT_RT the PPS core's lock may sleep. */
static irqreturn_t report_stamp(int irq, void* source) {
  pps_event(source, &stamp, PPS_CAPTUREASSERT, NULL);
  return IRQ_HANDLED;
}

static int __init attach(void) {
  struct gpio_desc* line;
  struct pps_device* source;

  gpiod_add_lookup_table(&wiring);
  line = gpiod_get(NULL, "pulse", GPIOD_IN);
  if (IS_ERR(line)) {
    return PTR_ERR(line);
  }
  source = pps_register_source(&description, PPS_CAPTUREASSERT);
  if (IS_ERR(source)) {
    return PTR_ERR(source);
  }
  return request_threaded_irq(gpiod_to_irq(line), take_stamp, report_stamp,
                              IRQF_TRIGGER_RISING | IRQF_ONESHOT, description.name, source);
}

module_init(attach);
MODULE_LICENSE("GPL"); /* The kernel offers its GPIO calls to no other kind. */

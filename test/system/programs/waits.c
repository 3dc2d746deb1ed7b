/* The ways to wait. These cases print the same on a real Linux with one processor. */

#include <fcntl.h>
#include <mqueue.h>
#include <poll.h>
#include <semaphore.h>
#include <signal.h>
#include <stdint.h>
#include <sys/epoll.h>
#include <sys/msg.h>
#include <sys/select.h>
#include <sys/sem.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/time.h>
#include <sys/timerfd.h>

#include "cases.h"

static sem_t semaphore;
static pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t condition = PTHREAD_COND_INITIALIZER;
static int ends[2];
static volatile sig_atomic_t flag;

static void sleeps(void) {
  show("sleep", sleep(1));
  show("nanosleep", nanosleep(&(struct timespec){0, 100000000}, NULL));
  const struct timespec until = in(10);
  show("until", clock_nanosleep(CLOCK_REALTIME, TIMER_ABSTIME, &until, NULL));
  show("poll", poll(NULL, 0, 100));
  show("select", select(0, NULL, NULL, NULL, &(struct timeval){0, 100000}));
  show("bad", nanosleep(&(struct timespec){0, -1}, NULL));
}

static void* wait_and_say(void* name) {
  sem_wait(&semaphore);
  say("%s", (const char*)name);
  return NULL;
}

static void priorities(void) {
  sem_init(&semaphore, 0, 0);
  start(wait_and_say, "low", 10);
  start(wait_and_say, "first middle", 20);
  start(wait_and_say, "high", 30);
  start(wait_and_say, "second middle", 20);
  for (int count = 0; count < 4; ++count) {
    sem_post(&semaphore);
    say("posted");
  }
}

static void work(int hundredths) {
  const struct timespec end = in(hundredths);
  for (struct timespec now = in(0);
       now.tv_sec < end.tv_sec || (now.tv_sec == end.tv_sec && now.tv_nsec < end.tv_nsec);) {
    now = in(0);
  }
}

static void* hold_and_work(void* unused) {
  pthread_mutex_lock(&mutex);
  work(10);
  pthread_mutex_unlock(&mutex);
  return unused;
}

static void* work_soon(void* unused) {
  nap(2);
  work(20);
  say("middle");
  return unused;
}

static void* lock_soon(void* unused) {
  nap(4);
  pthread_mutex_lock(&mutex);
  say("high");
  pthread_mutex_unlock(&mutex);
  return unused;
}

static void inversion(void) {
  start(lock_soon, NULL, 30);
  start(work_soon, NULL, 20);
  start(hold_and_work, NULL, 10);
}

static void inheritance(void) {
  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setprotocol(&attributes, PTHREAD_PRIO_INHERIT);
  pthread_mutex_init(&mutex, &attributes);
  inversion();
}

static void* signal_soon(void* unused) {
  pthread_mutex_lock(&mutex);
  pthread_cond_signal(&condition);
  nap(10);
  pthread_mutex_unlock(&mutex);
  return unused;
}

static void* die_with_lock(void* unused) {
  pthread_mutex_lock(&mutex);
  nap(10);
  return unused;
}

static void locks(void) {
  pthread_mutex_lock(&mutex);
  struct timespec until = in(10);
  say("%s", strerrorname_np(pthread_cond_timedwait(&condition, &mutex, &until)));
  const pthread_t thread = start(signal_soon, NULL, 0);
  show("signalled", pthread_cond_wait(&condition, &mutex));
  pthread_join(thread, NULL);
  until = in(10);
  say("%s", strerrorname_np(pthread_mutex_timedlock(&mutex, &until)));
  sem_init(&semaphore, 0, 0);
  until = in(10);
  show("semaphore", sem_timedwait(&semaphore, &until));

  pthread_mutexattr_t attributes;
  pthread_mutexattr_init(&attributes);
  pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
  pthread_mutex_unlock(&mutex);
  pthread_mutex_init(&mutex, &attributes);
  start(die_with_lock, NULL, 10);
  say("%s", strerrorname_np(pthread_mutex_lock(&mutex)));
}

static void say_cleaned(void* unused) {
  (void)unused;
  say("cleaned");
}

static void* sleep_for_ever(void* unused) {
  pthread_cleanup_push(say_cleaned, NULL);
  for (;;) {
    nap(3);
  }
  pthread_cleanup_pop(0);
  return unused;
}

static void* return_it(void* argument) {
  return argument;
}

static void* outlive_main(void* main_thread) {
  pthread_join(*(pthread_t*)main_thread, NULL);
  nap(10);
  say("alone");
  return NULL;
}

static void endings(void) {
  pthread_t thread = start(sleep_for_ever, NULL, 0);
  nap(10);
  pthread_cancel(thread);
  void* result = NULL;
  pthread_join(thread, &result);
  show("cancelled", result == PTHREAD_CANCELED);
  nap(10);
  static pthread_t self;
  self = pthread_self();
  for (int count = 0; count < 20; ++count) {
    pthread_join(start(return_it, &self, 0), &result);
  }
  show("joined", result == &self);
  start(outlive_main, &self, 0);
  pthread_exit(NULL);
}

static void say_signal(int signal) {
  say("%s", sigabbrev_np(signal));
}

static void handle(int signal, int flags) {
  sigaction(signal, &(struct sigaction){.sa_handler = say_signal, .sa_flags = flags}, NULL);
}

static void alarm_in(int hundredths) {
  setitimer(ITIMER_REAL, &(struct itimerval){.it_value = {0, hundredths * 10000L}}, NULL);
}

static void* write_soon(void* unused) {
  nap(20);
  write(ends[1], "x", 1);
  return unused;
}

static sigset_t block(int signal) {
  sigset_t set;
  sigemptyset(&set);
  sigaddset(&set, signal);
  pthread_sigmask(SIG_BLOCK, &set, NULL);
  return set;
}

static void handlers(void) {
  handle(SIGALRM, 0);
  struct timespec left;
  for (int round = 0; round < 2; ++round) {
    alarm_in(10);
    show("sleep", nanosleep(&(struct timespec){1, 5000000}, &left));
    show("left", left.tv_nsec / 10000000);
  }
  pipe(ends);
  char byte = 0;
  alarm_in(10);
  show("read", read(ends[0], &byte, 1));
  handle(SIGALRM, SA_RESTART);
  alarm_in(10);
  start(write_soon, NULL, 0);
  show("restarted", read(ends[0], &byte, 1));

  block(SIGALRM);
  raise(SIGALRM);
  nap(10);
  sigset_t none;
  sigemptyset(&none);
  show("suspend", sigsuspend(&none));
  alarm_in(10);
  show("ppoll", ppoll(NULL, 0, NULL, &none));
}

static void on_timer(union sigval value) {
  say("thread %d", value.sival_int);
}

static void timers(void) {
  const struct itimerspec tenths = {{0, 100000000}, {0, 100000000}};
  const sigset_t set = block(SIGRTMIN);
  timer_t timer;
  timer_create(CLOCK_MONOTONIC, &(struct sigevent){{.sival_int = 7}, SIGRTMIN, SIGEV_SIGNAL},
               &timer);
  timer_settime(timer, 0, &tenths, NULL);
  siginfo_t info;
  sigwaitinfo(&set, &info);
  show("value", info.si_value.sival_int);
  nap(35);
  sigwaitinfo(&set, &info);
  show("overruns", timer_getoverrun(timer));
  struct signalfd_siginfo read_info;
  read(signalfd(-1, &set, 0), &read_info, sizeof read_info);
  show("signalfd", read_info.ssi_int);
  timer_delete(timer);

  const int file = timerfd_create(CLOCK_MONOTONIC, 0);
  timerfd_settime(file, 0, &tenths, NULL);
  uint64_t count = 0;
  read(file, &count, sizeof count);
  nap(25);
  read(file, &count, sizeof count);
  show("expiries", (long)count);

  struct sigevent event = {{.sival_int = 9}, .sigev_notify = SIGEV_THREAD};
  event.sigev_notify_function = on_timer;
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &tenths, NULL);
  nap(25);
}

static mqd_t queue;

static void* receive_soon(void* unused) {
  nap(10);
  char text[8];
  mq_receive(queue, text, sizeof text, NULL);
  return unused;
}

static void queues(void) {
  queue = mq_open("/waits", O_CREAT | O_RDWR, 0600, &(struct mq_attr){0, 3, 8});
  mq_unlink("/waits");
  mq_send(queue, "a", 2, 1);
  mq_send(queue, "b", 2, 5);
  mq_send(queue, "c", 2, 1);
  struct pollfd ready = {queue, POLLIN | POLLOUT};
  poll(&ready, 1, 0);
  show("only readable", ready.revents == POLLIN);
  start(receive_soon, NULL, 0);
  show("sent", mq_send(queue, "d", 2, 3));
  char text[8];
  const struct timespec until = in(10);
  while (mq_timedreceive(queue, text, sizeof text, NULL, &until) > 0) {
    say("%s", text);
  }
  show("empty", -1);
  show("long", mq_send(queue, "too long!", 9, 0));
}

static void* receive_and_say(void* unused) {
  char text[8];
  mq_receive(queue, text, sizeof text, NULL);
  say("got %s", text);
  return unused;
}

static void take_priority(int priority) {
  pthread_setschedparam(pthread_self(), SCHED_FIFO, &(struct sched_param){priority});
}

static void hand_over(void) {
  queue = mq_open("/waits", O_CREAT | O_RDWR | O_NONBLOCK, 0600, &(struct mq_attr){0, 1, 8});
  const mqd_t sender = queue;
  queue = mq_open("/waits", O_RDONLY);
  mq_unlink("/waits");
  start(receive_and_say, NULL, 10);
  take_priority(20);
  show("first", mq_send(sender, "first", 6, 0));
  show("urgent", mq_send(sender, "urgent", 7, 9));
  show("full", mq_send(sender, "", 0, 0));
  show("read only", mq_send(queue, "", 0, 0));
  nap(10);
}

static void count_signal(int signal) {
  (void)signal;
  ++flag;
}

static void* starve(void* unused) {
  block(SIGALRM);
  block(SIGRTMIN);
  for (int count = 0; count < 100; ++count) {
    sigqueue(getpid(), SIGRTMIN, (union sigval){0});
  }
  setitimer(ITIMER_REAL, &(struct itimerval){{0, 1000}, {0, 1000}}, NULL);
  work(10);
  setitimer(ITIMER_REAL, &(struct itimerval){0}, NULL);
  show("while starved", flag);
  return unused;
}

static void floods(void) {
  signal(SIGALRM, count_signal);
  signal(SIGRTMIN, count_signal);
  pthread_join(start(starve, NULL, 10), NULL);
  show("queued and merged", flag);

  const sigset_t set = block(SIGUSR1);
  struct sigevent event = {.sigev_signo = SIGUSR1, .sigev_notify = SIGEV_THREAD_ID};
  event._sigev_un._tid = gettid();
  timer_t timer;
  timer_create(CLOCK_MONOTONIC, &event, &timer);
  timer_settime(timer, 0, &(struct itimerspec){{0, 30000000}, {0, 30000000}}, NULL);
  nap(10);
  struct signalfd_siginfo info;
  read(signalfd(-1, &set, 0), &info, sizeof info);
  show("overruns", info.ssi_overrun);
}

static void* open_and_write(void* unused) {
  nap(10);
  const int pipe = open("pipe", O_WRONLY);
  nap(10);
  write(pipe, "x", 1);
  return unused;
}

static void named_pipe(void) {
  mkfifo("pipe", 0600);
  start(open_and_write, NULL, 0);
  const int pipe = open("pipe", O_RDONLY);
  say("open");
  show("read", read(pipe, &(char){0}, 1));
  unlink("pipe");
}

static int system_v_id;

static void* send_soon(void* unused) {
  nap(10);
  msgsnd(system_v_id, &(long){4}, 0, 0);
  return unused;
}

static void system_v(void) {
  system_v_id = msgget(IPC_PRIVATE, 0600);
  start(send_soon, NULL, 0);
  long type = 0;
  msgrcv(system_v_id, &type, 0, 0, 0);
  show("type", type);
  msgctl(system_v_id, IPC_RMID, NULL);
  const int set = semget(IPC_PRIVATE, 1, 0600);
  show("down", semtimedop(set, &(struct sembuf){0, -1, 0}, 1, &(struct timespec){0, 100000000}));
  semctl(set, 0, IPC_RMID);
}

static void* drain(void* total) {
  static char bytes[5000];
  for (long size = 0; (size = read(ends[0], bytes, sizeof bytes)) > 0;) {
    *(long*)total += size;
  }
  return NULL;
}

static void descriptors(void) {
  pipe(ends);
  const int timer = timerfd_create(CLOCK_MONOTONIC, 0);
  timerfd_settime(timer, 0, &(struct itimerspec){.it_value = {0, 100000000}}, NULL);
  const int epoll = epoll_create1(0);
  epoll_ctl(epoll, EPOLL_CTL_ADD, timer, &(struct epoll_event){EPOLLIN | EPOLLET, {.u32 = 1}});
  epoll_ctl(epoll, EPOLL_CTL_ADD, ends[0], &(struct epoll_event){EPOLLIN | EPOLLET, {.u32 = 2}});
  start(write_soon, NULL, 0);
  for (struct epoll_event event; epoll_wait(epoll, &event, 1, 150) > 0;) {
    show("event", event.data.u32);
  }
  fd_set reads;
  FD_ZERO(&reads);
  FD_SET(ends[0], &reads);
  FD_SET(epoll, &reads);
  show("select", select(epoll + 1, &reads, NULL, NULL, NULL));
  show("which", FD_ISSET(ends[0], &reads) && !FD_ISSET(epoll, &reads));

  long total = 0;
  const pthread_t reader = start(drain, &total, 0);
  static const char bytes[300000];
  write(ends[1], bytes, sizeof bytes);
  close(ends[1]);
  pthread_join(reader, NULL);
  show("piped", total);

  socketpair(AF_UNIX, SOCK_DGRAM, 0, ends);
  setsockopt(ends[0], SOL_SOCKET, SO_RCVTIMEO, &(struct timeval){0, 100000},
             sizeof(struct timeval));
  show("socket", recv(ends[0], &total, 1, 0));
}

static void* set_flag_soon(void* unused) {
  nap(10);
  flag = 1;
  return unused;
}

static void polling(void) {
  start(set_flag_soon, NULL, 0);
  while (!flag) {
    time(NULL);
  }
  say("by the clock");
  flag = 0;
  start(set_flag_soon, NULL, 0);
  while (!flag) {
    sched_yield();
  }
  say("by yielding");
}

int main(int count, char** words) {
  static const struct Case cases[] = {
      CASE(sleeps),  CASE(priorities), CASE(inversion), CASE(inheritance), CASE(locks),
      CASE(endings), CASE(handlers),   CASE(timers),    CASE(queues),      CASE(hand_over),
      CASE(floods),  CASE(named_pipe), CASE(system_v),  CASE(descriptors), CASE(polling)};
  return run_case(cases, words[count - 1]);
}

/* At 0.5 s it ends the run in the way that the variable ENDING names, if that is set. */

#include <orrery/smi.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

static int64_t helper_status = -1;

static bool is_asked_to(const char* deed) {
  const char* ending = getenv("ENDING");
  return ending != NULL && strcmp(ending, deed) == 0;
}

static void* leave(void* context) {
  (void)context;
  exit(0);
}

static void end(void* context) {
  (void)context;
  if (is_asked_to("leak") || is_asked_to("fire")) {
    SMIFail(getenv("ENDING"));
  } else if (is_asked_to("finish")) {
    SMIFinish();
  } else if (is_asked_to("abort")) {
    abort();
  } else if (is_asked_to("exit")) {
    exit(0);
  } else if (is_asked_to("quick_exit")) {
    quick_exit(0);
  } else if (is_asked_to("_exit")) {
    _exit(0);
  } else if (is_asked_to("_Exit")) {
    _Exit(0);
  } else if (is_asked_to("thread")) {
    pthread_t thread;
    pthread_create(&thread, NULL, leave, NULL);
    pthread_join(thread, NULL);
  } else if (is_asked_to("fork")) {
    if (fork() == 0) {
      _exit(7);
    }
    int status = 0;
    wait(&status);
    helper_status = WEXITSTATUS(status);
  }
  while (is_asked_to("hang")) {
    pause();
  }
}

static void tear_down(void* context) {
  (void)context;
  if (is_asked_to("teardown")) {
    SMIFail("in teardown");
  }
}

int SMIModelInit(const char* instance) {
  (void)instance;
  SMIPublishData("helper_status", SMI_INT64, &helper_status, 1, SMI_OUT);
  SMIOnTeardown(tear_down, NULL);
  return SMIExtScheduleEvent(SMIPublishService("end", end, NULL), 0, 500000000) < 0;
}

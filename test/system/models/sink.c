/* Has an IN port of each type, so that commands can put any value into a recording. */

#include <orrery/smi.h>
#include <stdbool.h>

static double real;
static int64_t integer;
static bool flag;
static char text[256];

int SMIModelInit(const char* instance) {
  (void)instance;
  SMIPublishData("real", SMI_FLOAT64, &real, 1, SMI_IN);
  SMIPublishData("integer", SMI_INT64, &integer, 1, SMI_IN);
  SMIPublishData("flag", SMI_BOOL, &flag, 1, SMI_IN);
  SMIPublishData("text", SMI_TEXT, text, sizeof text, SMI_IN);
  return 0;
}

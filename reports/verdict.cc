#include "reports/verdict.h"

/* FANN answers rows one at a time, with a net of one tanh layer and one linear output.
 * It reads the inputs, units and rows, then each unit's weights and bias, the output's, and the rows.
 * It prints the best run's milliseconds and the answers, as JSON. */
#include "clock.h"
#include <floatfann.h>
#include <math.h>

static void read_floats(float *values, unsigned count) {
  for (unsigned index = 0; index < count; index++)
    if (scanf("%f", &values[index]) != 1) exit(2);
}

int main(void) {
  unsigned inputs, units, rows;
  if (scanf("%u %u %u", &inputs, &units, &rows) != 3) return 2;
  struct fann *net = fann_create_standard(3, inputs, units, 1);
  fann_set_activation_function_hidden(net, FANN_SIGMOID_SYMMETRIC);
  fann_set_activation_function_output(net, FANN_LINEAR);
  fann_set_activation_steepness_hidden(net, 1);
  fann_set_activation_steepness_output(net, 1);
  float *x = malloc(sizeof(float) * rows * inputs), *answers = malloc(sizeof(float) * rows);
  read_floats(net->weights, net->total_connections);
  read_floats(x, rows * inputs);

  double best = INFINITY;
  for (double end = now_ms() + 700; now_ms() < end;) {
    double start = now_ms();
    for (unsigned row = 0; row < rows; row++) answers[row] = fann_run(net, x + row * inputs)[0];
    best = fmin(best, now_ms() - start);
  }
  printf("{\"runMs\":%g,\"answers\":[", best);
  for (unsigned row = 0; row < rows; row++) printf(row ? ",%.9g" : "%.9g", answers[row]);
  printf("]}\n");
}

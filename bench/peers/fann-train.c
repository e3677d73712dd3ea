/* FANN's incremental training of one sigmoid net. Usage: fann-train DATA HIDDEN EPOCHS RATE
 * Prints the best of five runs in milliseconds, and the share of the rows that the net gets wrong. */
#include "clock.h"
#include <floatfann.h>
#include <math.h>

static double error_of(struct fann *net, struct fann_train_data *data) {
  unsigned wrong = 0;
  for (unsigned row = 0; row < data->num_data; row++) {
    fann_type *answers = fann_run(net, data->input[row]);
    unsigned winner = 0;
    for (unsigned output = 1; output < data->num_output; output++)
      if (answers[output] > answers[winner]) winner = output;
    wrong += data->output[row][winner] == 0;
  }
  return (double)wrong / data->num_data;
}

int main(int count, char **arguments) {
  struct fann_train_data *data = count == 5 ? fann_read_train_from_file(arguments[1]) : NULL;
  if (!data) return 2;
  double best = INFINITY, error = 1;
  for (int run = 0; run < 5; run++) {
    struct fann *net = fann_create_standard(3, data->num_input, atoi(arguments[2]), data->num_output);
    fann_set_activation_function_hidden(net, FANN_SIGMOID);
    fann_set_activation_function_output(net, FANN_SIGMOID);
    fann_set_train_error_function(net, FANN_ERRORFUNC_LINEAR);
    fann_set_training_algorithm(net, FANN_TRAIN_INCREMENTAL);
    fann_set_learning_rate(net, atof(arguments[4]));
    double start = now_ms();
    for (int epoch = atoi(arguments[3]); epoch > 0; epoch--) fann_train_epoch(net, data);
    best = fmin(best, now_ms() - start);
    error = error_of(net, data);
    fann_destroy(net);
  }
  printf("{\"runMs\":%g,\"error\":%g}\n", best, error);
}

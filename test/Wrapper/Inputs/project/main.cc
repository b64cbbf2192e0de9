void launch(int *x);
void launchSeparable(int *x);

int main(int argc, char **) {
  if (argc > 1) {
    launch(nullptr);
    launchSeparable(nullptr);
  }
}

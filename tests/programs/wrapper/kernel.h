long kernel(int count);

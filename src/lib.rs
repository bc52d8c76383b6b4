//! A G/M/P runtime that turns epoll and kqueue into code that looks blocking.

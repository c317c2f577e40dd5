"""The kd-tree and other indexes over rows."""

"""From xlsx, xls and ods files to raw rows."""

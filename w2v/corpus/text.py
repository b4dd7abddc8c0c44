"""The former home of `w2v.records.lines`."""

from w2v.records.lines import MAX_TOKEN_BYTES, list_files, read_blocks, read_line_blocks, read_lines, whole_lines

__all__ = ["MAX_TOKEN_BYTES", "list_files", "read_blocks", "read_line_blocks", "read_lines", "whole_lines"]

"""Parquet's reader and writer, from the one private module of pyarrow's that has them.

`pyarrow.parquet` wraps the same classes, but also loads the clients for cloud storage. Those take 12 MiB in every
process, which the smallest budget does not have.
"""

from pyarrow._parquet import ParquetReader, ParquetWriter

__all__ = ["ParquetReader", "ParquetWriter"]

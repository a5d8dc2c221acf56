"""The contract that every task keeps."""

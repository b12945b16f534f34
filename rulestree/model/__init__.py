"""Finished trees and rule lists, and what they answer. Nothing here learns."""

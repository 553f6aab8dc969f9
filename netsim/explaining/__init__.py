"""Describes a network for people: its circuit, its equations and its protocol."""

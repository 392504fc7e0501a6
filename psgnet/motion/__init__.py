"""What can be measured of motion from RGB alone. Nothing here is learned."""

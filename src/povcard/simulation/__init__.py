"""What a budget does to poverty, under each way of sharing it out."""

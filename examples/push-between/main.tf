variable "image" {
  default = "registry/latest"
}

# Stands in for a container registry.
resource "terraform_data" "registry" {
  provisioner "local-exec" {
    command = "mkdir -p registry"
  }
}

# Stands in for a service that looks up its image. Nothing shows that it needs the registry.
resource "terraform_data" "service" {
  input = file(var.image)
}

stage "network" {
  targets = [module.network]
}

stage "cluster" {
  targets = [module.cluster]
  after   = "sh push-image.sh"
}

stage "addons" {
  targets = [module.addons]
}
